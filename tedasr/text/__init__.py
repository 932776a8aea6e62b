"""Text files, words and pronunciations."""
