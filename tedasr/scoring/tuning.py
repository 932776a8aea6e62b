"""Choosing the language model's weight and the word penalty from dev lattices."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from tedasr.scoring.wer import Errors, count_errors
from tedasr.search.word_lattice import Weights, WordLattice

WEIGHT_FACTORS = np.geomspace(0.5, 2, 17)  # around the weight that the search used
PENALTIES = (-1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0)


def tune_weights(
    decoded: Iterable[tuple[WordLattice, Sequence[str]]], words: Sequence[str], acoustic_scale: float
) -> tuple[Weights, Errors]:
    """From lattices with their references: the weights with the fewest errors, and those errors."""
    grid = [
        Weights(round(factor / acoustic_scale, 2), penalty)
        for factor, penalty in product(WEIGHT_FACTORS.tolist(), PENALTIES)
    ]
    grid.sort(key=lambda weights: abs(np.log(weights.lm_weight * acoustic_scale)) + abs(weights.word_penalty))
    totals = np.zeros((len(grid), 4), int)
    for lattice, reference in decoded:
        paths = [tuple(lattice.words[lattice.best_arcs(weights)].tolist()) for weights in grid]
        errors = {path: count_errors(reference, [words[word] for word in path]) for path in set(paths)}
        totals += [list(vars(errors[path]).values()) for path in paths]
    best = int(totals[:, 1:].sum(1).argmin())  # of equals, the nearest to the search's own
    return grid[best], Errors(*totals[best].tolist())
