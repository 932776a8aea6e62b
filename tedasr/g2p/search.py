"""Beam search for the graphones of a word."""

import numpy as np
from numba import njit

from tedasr.lm.ngrams import END_ID, START_ID, Trie, step

WIDTH = 12
BEAM = 3.0  # to base 10, as the model's logarithms are


@njit(nogil=True, cache=True)
def best_sequences(trie: Trie, choices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[sequences, letters] and their log-probabilities. Each row of `choices` is the range of a letter's ids."""
    nodes, logs, paths = np.full(1, 1 + START_ID), np.zeros(1), np.zeros((1, len(choices)), np.int64)
    for letter in range(len(choices)):
        first, count = choices[letter, 0], choices[letter, 1] - choices[letter, 0]
        scores, reached = np.empty(len(nodes) * count), np.empty(len(nodes) * count, np.int64)
        for index in range(len(scores)):
            log, reached[index] = step(trie, nodes[index // count], first + index % count)
            scores[index] = logs[index // count] + log
            if letter == len(choices) - 1:
                scores[index] += step(trie, reached[index], END_ID)[0]
        near = np.flatnonzero(scores >= scores.max() - BEAM)
        best = near[np.argsort(-scores[near])[:WIDTH]]
        nodes, logs, paths = reached[best], scores[best], paths[best // count]
        paths[:, letter] = first + best % count
    return paths, logs
