"""The fewest errors that any path of a lattice makes."""

import numpy as np
from numba import njit

from tedasr.search.graph import NO_WORD
from tedasr.search.word_lattice import WordLattice


def oracle_errors(lattice: WordLattice, reference: np.ndarray) -> int:
    """`reference` holds word ids."""
    table = _edit_distances(lattice.sources, lattice.targets, lattice.words, len(lattice.node_frames), reference)
    return int(table[np.isfinite(lattice.final_costs), -1].min())


@njit(nogil=True, cache=True)
def _edit_distances(
    sources: np.ndarray, targets: np.ndarray, words: np.ndarray, nodes: int, reference: np.ndarray
) -> np.ndarray:
    """[nodes, words + 1]: the least distance from a path to each node, to each prefix of the reference."""
    table = np.full((nodes, len(reference) + 1), 1 << 30, np.int32)
    for length in range(len(reference) + 1):
        table[0, length] = length
    for arc in range(len(words)):
        before, after, inserts = table[sources[arc]], table[targets[arc]], words[arc] != NO_WORD
        after[0] = min(after[0], before[0] + inserts)
        for length in range(1, len(reference) + 1):
            paired = before[length - 1] + (words[arc] != reference[length - 1])
            after[length] = min(after[length], before[length] + inserts, paired, after[length - 1] + 1)
    return table
