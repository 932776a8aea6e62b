# @package model.features
# PLP with three orders of deltas (52), by HLDA to 39 dimensions.
kind: plp
deltas: 3
projection: hlda
dim: 39
