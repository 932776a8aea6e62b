"""Word error rates, and the weights that minimise them."""
