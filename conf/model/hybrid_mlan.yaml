kind: hybrid_mlan
mpe: true
gmm_share: 0.35
search:
  acoustic_scale: 0.125
network:
  training: {max_epochs: 8}
