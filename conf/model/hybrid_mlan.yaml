kind: hybrid_mlan
mpe: true
search:
  acoustic_scale: 0.125
