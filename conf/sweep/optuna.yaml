# @package _global_
# Looks for the lowest dev WER among values such as 'model.network.training.rate=interval(0.0005,0.004)'.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    direction: minimize
    n_trials: 20
    n_jobs: 1
    sampler: {seed: 0}
