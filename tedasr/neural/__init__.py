"""RBM-pretrained networks, as hybrid acoustic models and as feature extractors."""
