# @package model
# MLAN's other domain is Whisper's encoder. It brings its own context, and is little troubled by speakers or noise.
sat: false
encoder:
  name: openai/whisper-base
network:
  context: 2
  stride: 2
  layers: 3
  augmentation: {speed_copies: 0, noisy_copies: 0}
  training: {max_epochs: 3, regularisation: {distortion: 0.8, dropout: 0.15}}
search:
  acoustic_scale: 0.15
