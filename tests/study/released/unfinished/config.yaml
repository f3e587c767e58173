plugins: []
problems:
- {label: sphere(dimension=2), name: sphere, dimension: 2, shift: true, rotate: false, instance: 1}
- label: mpe(network=asia)
  name: mpe
  network: asia
  evidence: {}
  cases: null
  carry: []
  missing: []
  sheet: null
  encoding: null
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
- label: random-search
  name: random-search
  about: 'Independent draws, from the problem''s prior if it has one: the baseline to beat.'
  population: 100
  start: []
  steps:
  - {name: random-init, plausible: true}
  prior: true
budget: {evaluations: 60, generations: null, seconds: null, target: null}
seeds: 3
top: 2
tolerance: 1.0e-08
tune: null
