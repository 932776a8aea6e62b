kind: gmm
