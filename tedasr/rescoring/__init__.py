"""Second passes over word lattices, and the combination of systems."""
