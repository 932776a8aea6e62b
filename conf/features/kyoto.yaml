# @package model.features
# 12 MFCCs with two orders of deltas, and those of energy without energy itself: 38 dimensions.
kind: mfcc
static_energy: false
projection: none
