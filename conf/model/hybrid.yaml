kind: hybrid
search:
  acoustic_scale: 0.125
