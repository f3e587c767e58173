# Your own Python function. Run it with: metaopt run function.yaml
problem:
  name: function
  function: tank.py:cost
  constraints: tank.py:missing_litres    # at most 0
  variables:
    radius: [0.2, 2]
    height: [0.2, 5]
    ribs: {integer: [0, 8]}
    material: {categorical: [steel, aluminium]}
budget: {evaluations: 5000}
seed: 1
