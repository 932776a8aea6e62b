# @package _global_
# The jobs of sweep=slurm, all at once on this machine.
defaults:
  - override /hydra/launcher: submitit_local

hydra:
  mode: MULTIRUN
  launcher: {timeout_min: 1440}
