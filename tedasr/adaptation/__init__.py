"""Fitting features and models to a speaker, a gender or a domain."""
