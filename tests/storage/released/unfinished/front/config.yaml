plugins: []
problem:
  name: function
  variables:
    x:
      real: [-5.0, 5.0]
      log: null
      integer: null
      ordered: null
      categorical: null
      permutation: null
      fixed: null
    y:
      real: [-5.0, 5.0]
      log: null
      integer: null
      ordered: null
      categorical: null
      permutation: null
      fixed: null
  direction: [minimize, minimize]
  repeats: 1
  function: /project/designs.py:two
  constraints: []
  equalities: []
  tolerance: 0.0001
  vectorized: false
optimizer:
  name: nsga2
  about: 'The genetic algorithm for several objectives: non-dominated sorting and crowding.


    Deb et al. 2002.'
  population: 12
  start: []
  steps:
  - name: keep-nondominated
    steps:
    - {name: tournament, size: 2}
    - {name: crossover, rate: 0.9, eta: 15.0}
    - {name: mutation, rate: null, move: any}
  prior: false
budget: {evaluations: 200, generations: null, seconds: null, target: null}
seed: 1
top: 1
