kind: hybrid_mlan
search:
  acoustic_scale: 0.125
