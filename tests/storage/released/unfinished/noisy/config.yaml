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
  repeats: 3
  function: /project/designs.py:bowl
  constraints: []
  equalities: []
  tolerance: 0.0001
  vectorized: false
optimizer: {name: auto, about: 'Picks a recipe from the problem''s variables and capabilities, and from
    the budget.', population: null}
budget: {evaluations: 200, generations: null, seconds: null, target: null}
seed: 1
top: 1
