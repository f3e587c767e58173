# The settings that most reliably give a good part. Run it with: metaopt run process.yaml
problem:
  name: process
  data: simulated_shop_log.csv    # simulated; put your own CSV or Excel file here
  settings: [n, Vf, ap]           # the columns that you can set
  quality: {Ra: {max: 1.6}}       # what counts as good
  context: {step: turn shaft}     # what is given for this job
seed: 1
