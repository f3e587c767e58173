# A recipe of your own against three others. Run it with: metaopt compare study.yaml
problems:
  - {name: rastrigin, dimension: 10}
  - {name: rosenbrock, dimension: 10}
  - {name: mpe, network: alarm}
optimizers:
  - alo
  - de
  - random-search
  - name: beetles-then-antlions
    population: 60
    start: chaotic-init
    steps:
      - {name: keep-better, steps: [antenna-search, detection]}
      - {name: keep-best, steps: [antlion-walk]}
budget: {evaluations: 10000}
seeds: 15
