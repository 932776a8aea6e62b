# @package model
# MLAN's other domain is Whisper's encoder. It brings its own context, and is little troubled by speakers.
sat: false
gmm_share: 0
encoder:
  name: openai/whisper-base
network:
  context: 1
  stride: 2
  layers: 3
  augmentation: {speed_copies: 0, noisy_copies: 1}
  training: {max_epochs: 2, regularisation: {distortion: 0.8, dropout: 0.1}}
  sequence: {lattice_free: {epochs: 2}}
