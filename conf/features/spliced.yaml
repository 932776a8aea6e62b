# @package model.features
# Seven frames of MFCCs less their mean, by LDA and a semi-tied transform to 40 dimensions.
kind: mfcc
normalise_variance: false
projection: lda
splice: 3
