problem: {name: function, function: 'designs.py:bowl', variables: {x: {integer: [-9, 9]}, y: {categorical: [0, 1, 2, 3]}}}
optimizer: auto
budget: {evaluations: 200}
seed: 1
