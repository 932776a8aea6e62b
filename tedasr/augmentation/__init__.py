"""Synthesised sounds, and speech made harder with them."""
