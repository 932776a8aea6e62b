kind: hybrid
mpe: true
gmm_share: 0.35
search:
  acoustic_scale: 0.125
