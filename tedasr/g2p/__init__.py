"""Pronunciations for words that the lexicon lacks, by a joint-sequence model."""
