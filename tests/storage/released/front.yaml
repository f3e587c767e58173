problem: {name: function, function: 'designs.py:two', direction: [minimize, minimize], variables: {x: [-5, 5], y: [-5, 5]}}
optimizer: {name: nsga2, population: 12}
budget: {evaluations: 200}
seed: 1
