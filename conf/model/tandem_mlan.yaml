defaults:
  - tandem
  - _self_

kind: tandem_mlan
