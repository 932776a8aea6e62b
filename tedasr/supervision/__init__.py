"""Times and training labels from rough transcripts."""
