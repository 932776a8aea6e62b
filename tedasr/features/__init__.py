"""From samples to packed frames."""
