"""The order of training, its cached stages, and the saved system."""
