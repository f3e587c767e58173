# A program that reads an input deck. Run it with: metaopt run simulation.yaml --out beam
problem:
  name: program
  command: python solver.py beam.inp
  template: case/        # copied for each call, which runs in the copy
  fill: beam.inp         # where {width} and the others are filled in
  timeout: 60
  variables:
    width: [10, 80]
    height: [20, 160]
    wall: {real: [1, 6], step: 0.5}
  minimize: mass         # among the outputs that the program prints
  limits:
    stress: {max: 160}
    deflection: {max: 6}
x0: {width: 60, height: 120, wall: 4}    # today's design
budget: {evaluations: 60}
seed: 1
