# Marginal MAP: the most probable states of three faults, whatever the other variables are, with their posteriors.
problem:
  name: mpe
  network: alarm
  evidence:
    EXPCO2: ZERO
    BP: [LOW, NORMAL]    # one of these
  query: [DISCONNECT, INTUBATION, KINKEDTUBE]
top: 3
