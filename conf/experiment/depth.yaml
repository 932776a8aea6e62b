# @package _global_
# WER against the depth of a hybrid of sigmoid units, with and without RBM pretraining.
defaults:
  - override /model: hybrid

model:
  mpe: false
  gmm_share: 0
  network: {units: sigmoid, normalised: false, rank: 0, context: 5, training: {rate: 0.004, weight_decay: 0.05}}

plot: hidden layers

rows:
  1 / pretrained: {network: {layers: 1}}
  1 / not pretrained: {network: {layers: 1, rbm: {frames: 0}}}
  2 / pretrained: {network: {layers: 2}}
  2 / not pretrained: {network: {layers: 2, rbm: {frames: 0}}}
  3 / pretrained: {network: {layers: 3}}
  3 / not pretrained: {network: {layers: 3, rbm: {frames: 0}}}
  4 / pretrained: {network: {layers: 4}}
  4 / not pretrained: {network: {layers: 4, rbm: {frames: 0}}}
  6 / pretrained: {network: {layers: 6}}
  6 / not pretrained: {network: {layers: 6, rbm: {frames: 0}}}
