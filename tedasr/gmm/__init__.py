"""Gaussian mixture acoustic models, and their training by EM."""
