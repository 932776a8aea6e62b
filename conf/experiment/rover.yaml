# @package _global_
# Two hybrid systems on different front ends, each with its own tree, combined by ROVER.
defaults:
  - override /model: hybrid

rows:
  PLP: {}
  MFCC: {features: {kind: mfcc, projection: hlda, deltas: 3, dim: 39}}

rover: [PLP, MFCC]
