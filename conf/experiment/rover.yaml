# @package _global_
# Two hybrid systems on different front ends, each with its own tree, combined by ROVER.
defaults:
  - override /model: hybrid

rows:
  MFCC: {}
  PLP: {features: {kind: plp, normalise_variance: true, splice: 4}}

rover: [MFCC, PLP]
