problem: {name: function, function: 'designs.py:bowl', variables: {x: [-5, 5], y: [-5, 5]}}
optimizer: {name: 'pymoo:GA', population: 10}
budget: {evaluations: 200}
seed: 1
