# @package _global_
# A SLURM job for each trial. `cache` and `out` must be on a disk that the nodes share.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  mode: MULTIRUN
  launcher: {timeout_min: 1440, cpus_per_task: 8, gpus_per_node: 1, mem_gb: 32}
