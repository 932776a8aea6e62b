# @package _global_
# The adaptation table of Naptali and Kawahara, "Automatic Transcription of TED Talks", and their gender-dependent sets.
defaults:
  - override /model: gmm
  - override /features: kyoto

model:
  sat: false
  mpe: false
  pronunciation_probabilities: false

rows:
  none: {}
  gender: {gender: true}
  VTLN: {vtln: true}
  MLLR: {mllr: true}
  VTLN, MLLR: {vtln: true, mllr: true}
  VTLN, SAT, MLLR: {vtln: true, sat: true, mllr: true}
