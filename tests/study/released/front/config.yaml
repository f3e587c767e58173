plugins: []
problems:
- label: pymoo:zdt1(options=n_var:3)
  name: pymoo
  variant: zdt1
  options: {n_var: 3}
  permutation: false
optimizers:
- label: nsga2(population=10)
  name: nsga2
  about: 'The genetic algorithm for several objectives: non-dominated sorting and crowding.


    Deb et al. 2002.'
  population: 10
  start: []
  steps:
  - name: keep-nondominated
    steps:
    - {name: tournament, size: 2}
    - {name: crossover, rate: 0.9, eta: 15.0}
    - {name: mutation, rate: null, move: any}
  prior: false
- label: random-search
  name: random-search
  about: 'Independent draws, from the problem''s prior if it has one: the baseline to beat.'
  population: 100
  start: []
  steps:
  - {name: random-init, plausible: true}
  prior: true
budget: {evaluations: 60, generations: null, seconds: null, target: null}
seeds: 2
top: 1
tolerance: 1.0e-08
tune: null
