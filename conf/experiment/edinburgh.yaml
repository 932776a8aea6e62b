# @package _global_
# The Edinburgh and NICT system: five systems by plain, SAT and MPE, and the combination of the two MLAN systems.
defaults:
  - override /model: gmm
  - override /features: edinburgh

model:
  sat: false
  mpe: false
  pronunciation_probabilities: false
  # The third deltas already reach six frames to each side.
  network: {units: sigmoid, normalised: false, context: 2, training: {rate: 0.004, weight_decay: 0.05}}
  tandem: {through_em: false}

rows:
  GMM / plain: {}
  GMM / SAT: {sat: true}
  GMM / SAT, MPE: {sat: true, mpe: true}
  tandem / plain: &tandem
    kind: tandem
    search: &scaled {acoustic_scale: 0.035}
    adaptation: {first_pass: *scaled}
    gmm: {mpe: {<<: *scaled, lattices: *scaled}}
  tandem / SAT: {<<: *tandem, sat: true}
  tandem / SAT, MPE: {<<: *tandem, sat: true, mpe: true}
  hybrid / plain: &hybrid {kind: hybrid, search: {acoustic_scale: 0.115}}
  hybrid / SAT: {<<: *hybrid, sat: true}
  tandem MLAN / plain: {<<: *tandem, kind: tandem_mlan}
  tandem MLAN / SAT: {<<: *tandem, kind: tandem_mlan, sat: true}
  tandem MLAN / SAT, MPE: {<<: *tandem, kind: tandem_mlan, sat: true, mpe: true}
  hybrid MLAN / plain: {<<: *hybrid, kind: hybrid_mlan}
  hybrid MLAN / SAT: {<<: *hybrid, kind: hybrid_mlan, sat: true}

rover: ["tandem MLAN / SAT, MPE", hybrid MLAN / SAT]
