# @package _global_
# Naptali and Kawahara, "Automatic Transcription of TED Talks": from another domain's model to one trained on subtitles.
defaults:
  - override /model: gmm
  - override /features: kyoto

model:
  sat: false
  mpe: false
  pronunciation_probabilities: false
  labels: {start: other, filter: words, rounds: 1, sat: false, gender: true}

rows:
  other domain: {domain: other}
  other domain, gender: {domain: other, gender: true}
  other domain, MLLR: {domain: other, mllr: true}
  WER to 20: {labels: {filter: wer, max_wer: 20}}
  WER to 30: {labels: {filter: wer, max_wer: 30}}
  WER to 30 with W2W: {labels: {filter: both, max_wer: 30}}
  W2W, pooled with the other domain: {domain: pooled}
  W2W / first round: {}
  W2W / second round: {labels: {rounds: 2}}
  VTLN / first round: {vtln: true}
  VTLN / second round: {vtln: true, labels: {rounds: 2}}
  MLLR / first round: {mllr: true}
  MLLR / second round: {mllr: true, labels: {rounds: 2}}
  VTLN, MLLR / first round: {vtln: true, mllr: true}
  VTLN, MLLR / second round: {vtln: true, mllr: true, labels: {rounds: 2}}
  VTLN, SAT, MLLR / second round: {vtln: true, sat: true, mllr: true, labels: {rounds: 2}}
