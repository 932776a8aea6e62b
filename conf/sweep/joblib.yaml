# @package _global_
# Trials side by side on this machine.
defaults:
  - override /hydra/launcher: joblib

hydra:
  mode: MULTIRUN
  launcher: {n_jobs: 2}
