"""Compilers from word grammars to search graphs."""
