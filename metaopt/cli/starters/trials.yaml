# Which cuts to try next, on a simulated lathe. Repeat these two steps a few times:
#   metaopt suggest trials.yaml --out sheet.csv
#   python lathe.py sheet.csv
# Then `metaopt run trials.yaml` finds the best setting by the model, and `metaopt report` draws it.
problem:
  name: trials
  data: trials.csv    # eight simulated cuts; delete the file to begin with none
  variables:
    Vc: {real: [100, 350], step: 5}
    f: {real: [0.08, 0.4], step: 0.005}
    ap: {real: [0.5, 3], step: 0.05}
    insert: {categorical: [plain, coated, wiper]}
  minimize: cost
  limits: {Ra: {max: 2.5}, force: {max: 1300}}
seed: 1
