plugins: []
problem:
  name: mpe
  network: /home/user/project/grid.uai
  evidence: {}
  cases: null
  carry: []
  missing: []
  sheet: null
  encoding: null
optimizer:
  name: factor-search
  about: "Exact elimination if it fits, and otherwise guided local search with optimal recombination.\n\n
    \   Dechter 1999; Hutter, Hoos and Stützle 2005."
  population: 1
  start: []
  steps:
  - {name: exact-elimination, memory_mb: 0}
  - {name: reduction, cells: 64}
  - {name: diffusion, sweeps: 100}
  - name: restart
    steps:
    - name: optimal-recombination
      steps:
      - {name: guided-local-search, moves: 5000, weight: 2.0, ceiling: 2.0, decay: 0.99, period: 200}
      cells: 256
    growth: 1.0
    largest: 2000
    patience: 40
    tolerance: 1.0e-13
  - {name: runners-up, patience: 10}
  prior: false
budget: {evaluations: null, generations: 8, seconds: null, target: null}
seed: 3
top: 3
