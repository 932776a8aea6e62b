kind: tandem
mpe: true
search:
  acoustic_scale: 0.05
adaptation:
  first_pass:
    acoustic_scale: 0.05
