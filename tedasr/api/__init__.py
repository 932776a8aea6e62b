"""What programs and notebooks call. `tedasr` itself has each name."""
