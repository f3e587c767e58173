problem: {name: function, function: 'designs.py:bowl', variables: {x: [-5, 5], y: [-5, 5]}}
optimizer: auto
budget: {evaluations: 200}
seed: 1
