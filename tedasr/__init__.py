"""Speech recognisers for lectures."""
