problem: {name: function, function: 'designs.py:bowl', constraints: ['designs.py:left', 'designs.py:low'], variables: {x: [-5, 5], y: [-5, 5]}}
optimizer: auto
budget: {evaluations: 200}
seed: 1
