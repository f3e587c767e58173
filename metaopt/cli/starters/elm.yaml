# A model that predicts one column from the others. Run it with: metaopt run elm.yaml
# The data is Table 1 of Zhang, "Tool Cutting Force Prediction Model Based on ALO-ELM Algorithm".
problem:
  name: elm
  data: cutting_force.csv    # your own CSV or Excel file
  target: cutting_force_N
  ignore: [sample]
seed: 1
