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
  direction: [minimize]
  repeats: 1
  function: /project/designs.py:bowl
  constraints: []
  equalities: []
  tolerance: 0.0001
  vectorized: false
optimizer:
  name: l-shade
  about: 'Self-adapting differential evolution with a shrinking population.


    Tanabe and Fukunaga 2014.'
  population: {base: 4, per_variable: 18.0, per_log: 0.0, most: 1000}
  start: []
  steps:
  - name: keep-better
    steps:
    - {name: shade, elite: 0.11, archive: 2.6, history: 6}
    relax: 0.0
  - {name: shrink, final: 4}
  prior: true
budget: {evaluations: 200, generations: null, seconds: null, target: null}
seed: 1
top: 1
