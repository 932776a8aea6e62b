kind: tandem_mlan
mpe: true
# A network's outputs are far from independent, so a GMM of them is twice too sure.
search: &scaled {acoustic_scale: 0.035}
adaptation: {first_pass: *scaled}
gmm: {mpe: {<<: *scaled, lattices: *scaled}}
