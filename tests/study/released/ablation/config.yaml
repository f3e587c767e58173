plugins: []
problems:
- {label: sphere(dimension=2), name: sphere, dimension: 2, shift: true, rotate: false, instance: 1}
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
- label: without keep-better
  name: variant
  about: ''
  population: 10
  start: []
  steps:
  - {name: differential, base: rand, scale: 0.5, crossover: 0.9}
  prior: true
  ablates: de(population=10)
- label: without differential
  name: variant
  about: ''
  population: 10
  start: []
  steps:
  - name: keep-better
    steps: []
    relax: 0.0
  prior: true
  ablates: de(population=10)
budget: {evaluations: 60, generations: null, seconds: null, target: null}
seeds: 2
top: 1
tolerance: 1.0e-08
tune: null
