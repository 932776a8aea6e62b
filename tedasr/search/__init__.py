"""Graphs, lattices, and the two engines that turn the first into the second."""
