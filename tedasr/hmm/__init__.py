"""HMM topology, the phonetic decision tree and transition probabilities."""
