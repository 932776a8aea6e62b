# The keys and their defaults are in tedasr/recipes/aligning.py; `tedasr align --cfg job` prints them.
defaults:
  - align_schema
  - output
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
