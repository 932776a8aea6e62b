# @package _global_
# The GMM rows of the Edinburgh and NICT system, and its MAP adaptation from another domain.
defaults:
  - override /model: gmm
  - override /features: edinburgh

model:
  sat: false
  mpe: false
  pronunciation_probabilities: false

rows:
  plain: {}
  SAT: {sat: true}
  SAT, MPE: {sat: true, mpe: true}
  other domain: {domain: other}
  MAP: {domain: map}
