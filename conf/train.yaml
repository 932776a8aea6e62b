# The keys and their defaults are in tedasr/recipes/config.py; `python train.py --cfg job` prints them.
defaults:
  - train_schema
  - output
  - data: demo
  - model: hybrid_mlan
  - features: spliced
  - encoder: null
  - logger: csv
  - experiment: null
  - sweep: null
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  callbacks:
    table: {_target_: tedasr.cli.sweep.SweepTable}
