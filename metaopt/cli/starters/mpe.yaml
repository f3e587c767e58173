# The most probable explanation of three findings. Run it with: metaopt run mpe.yaml
problem:
  name: mpe
  network: alarm    # one of the 24 standard names, or your own BIF, UAI, Hugin, XMLBIF or XDSL file
  evidence: {HISTORY: TRUE, BP: LOW, HRBP: HIGH}
top: 3              # the three best explanations
