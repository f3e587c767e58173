problem: {name: function, function: 'designs.py:bowl', repeats: 3, variables: {x: [-5, 5], y: [-5, 5]}}
optimizer: auto
budget: {evaluations: 200}
seed: 1
