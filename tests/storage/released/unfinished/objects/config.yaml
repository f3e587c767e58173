plugins: []
problem: {name: <Python FunctionProblem bfa36171e64894109e05e82b97e81907>, space: <Python tuple b13cc5423ab2371ceb5d74afe0290cea>}
optimizer: {name: auto, about: 'Picks a recipe from the problem''s variables and capabilities, and from
    the budget.', population: null}
budget: {evaluations: 200, generations: null, seconds: null, target: null}
seed: 1
top: 1
