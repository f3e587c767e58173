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
  name: pymoo:GA
  about: 'Any algorithm of pymoo, as pymoo:DE, pymoo:CMAES or pymoo:NSGA2.


    Blank and Deb 2020.'
  variant: GA
  population: 10
  options: {}
budget: {evaluations: 200, generations: null, seconds: null, target: null}
seed: 1
top: 1
