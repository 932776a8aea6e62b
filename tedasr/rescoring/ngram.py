"""An n-gram model's share of a lattice's costs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import njit

from tedasr.lm.grammar import TO_COST
from tedasr.lm.ngrams import ABSENT, END_ID, START_ID, NgramModel, Trie, step
from tedasr.search.graph import NO_WORD
from tedasr.search.word_lattice import WordLattice
from tedasr.text.words import fold


class LmCosts(NamedTuple):
    arcs: np.ndarray
    ends: np.ndarray  # [nodes]: of ending the sentence there


def exchanged(lattice: WordLattice, old: LmCosts, new: LmCosts, share: float = 1.0) -> WordLattice:
    """The lattice with a share of one model's costs replaced by another's."""
    graph_costs = lattice.graph_costs + share * (new.arcs - old.arcs)
    final_costs = (lattice.final_costs + share * (new.ends - old.ends)).astype(np.float32)
    return replace(lattice, graph_costs=graph_costs, final_costs=final_costs)


class NgramScorer:
    def __init__(self, model: NgramModel, labels: Sequence[str]) -> None:
        self.model = model
        ids = {fold(word): number for number, word in enumerate(model.vocabulary)}
        self._ids = np.array([ids.get(label, ABSENT) for label in labels], np.int32)

    def __call__(self, lattice: WordLattice) -> LmCosts:
        """Of a lattice whose nodes have histories as long as the model's."""
        is_final = np.isfinite(lattice.final_costs)
        return LmCosts(*_costs(self.model.trie, lattice.sources, lattice.targets, lattice.words, self._ids, is_final))


@njit(nogil=True, cache=True)
def _costs(
    trie: Trie, sources: np.ndarray, targets: np.ndarray, labels: np.ndarray, ids: np.ndarray, is_final: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    arcs, ends, states = np.zeros(len(sources)), np.zeros(len(is_final)), np.full(len(is_final), 1 + START_ID)
    for arc in range(len(sources)):
        if labels[arc] == NO_WORD:
            states[targets[arc]] = states[sources[arc]]
        else:
            arcs[arc], states[targets[arc]] = step(trie, states[sources[arc]], ids[labels[arc]])
    for node in np.flatnonzero(is_final):
        ends[node] = step(trie, states[node], END_ID)[0]
    return TO_COST * arcs, TO_COST * ends
