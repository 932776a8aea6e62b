# @package model
# This model was trained on LibriSpeech, so it has heard what is trained on from that corpus.
defaults:
  - whisper

encoder:
  name: facebook/wav2vec2-base-960h
  layers: [7, 10]
