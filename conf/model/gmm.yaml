kind: gmm
mpe: true
search:
  acoustic_scale: 0.07
  beam: 12.5
  lattice_beam: 6
  max_active: 6000
