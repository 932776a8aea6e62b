"""Networks that make features for GMMs."""
