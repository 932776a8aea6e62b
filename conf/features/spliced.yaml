# @package model.features
# Nine frames of PLP cepstra, by LDA and a semi-tied transform to 40 dimensions.
kind: plp
projection: lda
