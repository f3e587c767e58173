problem: {name: sphere, dimension: 2}
optimizer:
  name: tuned
  about: 'Keep de(population=10): the tuned recipe is not shown to be better.'
  population: 10
  steps:
  - name: keep-better
    steps:
    - {name: differential, scale: 0.236}
  prior: true
budget: {evaluations: 60}
