plugins: []
problems:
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
- label: de(population=10) tuned
  name: tuned
  about: ''
  population: 10
  start: []
  steps:
  - name: keep-better
    steps:
    - {name: differential, base: rand, scale: 0.236, crossover: 0.9}
    relax: 0.0
  prior: true
budget: {evaluations: 60, generations: null, seconds: null, target: null}
seeds: 2
top: 1
tolerance: 1.0e-08
tune: null
