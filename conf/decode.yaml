# The keys and their defaults are in tedasr/recipes/decoding.py; `python decode.py --cfg job` prints them.
defaults:
  - decode_schema
  - output
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
