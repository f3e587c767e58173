plugins: []
problems:
- {label: sphere(dimension=2), name: sphere, dimension: 2, shift: true, rotate: false, instance: 1}
- {label: ackley(dimension=2), name: ackley, dimension: 2, shift: true, rotate: false, instance: 1}
optimizers:
- label: de(population=10)
  name: de
  about: 'Differential evolution, rand/1/bin.


    Storn and Price 1997.'
  population: 10
  start: []
  steps:
  - name: keep-better
    steps:
    - {name: differential, base: rand, scale: 0.5, crossover: 0.9}
    relax: 0.0
  prior: true
budget: {evaluations: 60, generations: null, seconds: null, target: null}
seeds: 2
top: 1
tolerance: 1.0e-08
tune:
  only: [scale]
  ranges: {}
  alternatives: {}
  held_out: null
  candidates: 2
  repeats: 1
  tuner:
    name: cma-es
    about: 'Active CMA-ES, restarted with a doubled population.


      Hansen 2016; Auger and Hansen 2005.'
    population: 10
    start:
    - {name: latin-hypercube, plausible: true}
    steps:
    - name: restart
      steps:
      - {name: cma, spread: 0.3, full_up_to: 200, rehearsals: 0}
      growth: 2.0
      largest: 2000
      patience: null
      tolerance: 1.0e-13
    prior: true
  seed: 0
