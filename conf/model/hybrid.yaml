kind: hybrid
mpe: true
search:
  acoustic_scale: 0.125
