"""The word sequence with the fewest expected errors, and each word's posterior (Xu, Povey, Mangu and Zhu, 2011).

A guess has a gap before, between and after its words. The whole lattice is aligned with it by one edit-distance
recursion, averaged at each node. That gives each slot its rival words, and the best of each make the next guess.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, njit

from tedasr.search.graph import NO_WORD
from tedasr.search.word_lattice import Weights, WordLattice

MOST_ITERATIONS = 10
PREFER_A_GAP = 1e-4  # a word that could fill a gap is not left out of the alignment


class Choice(NamedTuple):
    """The chosen words, each by the likeliest arc that carries it."""

    arcs: np.ndarray
    posteriors: np.ndarray


def choose_words(lattice: WordLattice, weights: Weights, least_risk: bool) -> Choice:
    """Without `least_risk`, the words are those of the best path."""
    arcs, costs = lattice.best_arcs(weights), lattice.costs(weights)
    finals = np.flatnonzero(np.isfinite(lattice.final_costs)).astype(np.int32)
    sources, targets = (
        np.r_[lattice.sources, finals],
        np.r_[lattice.targets, np.full_like(finals, len(lattice.final_costs))],
    )
    words = np.r_[lattice.words, np.full_like(finals, NO_WORD)]
    shares = _shares_of_targets(sources, targets, np.r_[costs, lattice.final_costs[finals]])
    vocabulary, local = np.unique(np.r_[NO_WORD, words], return_inverse=True)
    for _ in range(MOST_ITERATIONS):
        guess = np.zeros(2 * len(arcs) + 1, np.int64)
        guess[1::2] = local[1:][arcs]
        masses, best_arcs = _fill_slots(sources, targets, local[1:], shares, guess, len(vocabulary))
        masses[:, NO_WORD] = 1 - masses[:, 1:].sum(1)
        chosen = masses.argmax(1) if least_risk else guess
        slots = np.flatnonzero(chosen)
        posteriors = masses[slots, chosen[slots]]
        arcs = best_arcs[slots, chosen[slots]] if least_risk else arcs
        if (chosen == guess).all():
            break
    return Choice(arcs, posteriors.clip(0, 1))


@njit(nogil=True, cache=True)
def _shares_of_targets(sources: np.ndarray, targets: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each arc's share of the probability that reaches its target."""
    log_alpha = np.full(targets.max() + 1, -np.inf)
    log_alpha[0] = 0
    for arc in range(len(sources)):
        log_alpha[targets[arc]] = np.logaddexp(log_alpha[targets[arc]], log_alpha[sources[arc]] - costs[arc])
    return np.exp(log_alpha[sources] - costs - log_alpha[targets]).astype(np.float32)


@njit(inline="always")
def _extend(before: np.ndarray, word: int, guess: np.ndarray, after: np.ndarray) -> None:
    """The distances to each prefix of the guess, after one more arc."""
    unpaired = float32(1 + PREFER_A_GAP) if word != NO_WORD else float32(0)
    after[0] = before[0] + unpaired
    for slot in range(len(guess)):
        paired, skipped = before[slot] + float32(word != guess[slot]), after[slot] + float32(guess[slot] != NO_WORD)
        after[slot + 1] = min(paired, before[slot + 1] + unpaired, skipped)


@njit(nogil=True, cache=True)
def _fill_slots(
    sources: np.ndarray, targets: np.ndarray, words: np.ndarray, shares: np.ndarray, guess: np.ndarray, vocabulary: int
) -> tuple[np.ndarray, np.ndarray]:
    """[slots, words]: the posterior of each word in each slot, and the arc that gives the most of it."""
    slots = len(guess)
    distances, after = np.zeros((targets.max() + 1, slots + 1), np.float32), np.empty(slots + 1, np.float32)
    distances[0, 1:] = (guess != NO_WORD).cumsum()
    for arc in range(len(sources)):
        _extend(distances[sources[arc]], words[arc], guess, after)
        for slot in range(slots + 1):
            distances[targets[arc], slot] += shares[arc] * after[slot]

    flows = np.zeros_like(distances)
    flows[-1, -1] = 1
    masses, peaks = np.zeros((slots, vocabulary), np.float32), np.zeros((slots, vocabulary), np.float32)
    best_arcs = np.zeros((slots, vocabulary), np.int64)
    for arc in range(len(sources) - 1, -1, -1):
        source, word, flow = sources[arc], words[arc], float32(0)
        before = distances[source]
        _extend(before, word, guess, after)
        for slot in range(slots - 1, -1, -1):
            flow += shares[arc] * flows[targets[arc], slot + 1]
            if flow < 1e-9:
                flow = float32(0)
            elif after[slot + 1] == before[slot] + float32(word != guess[slot]):
                flows[source, slot] += flow
                masses[slot, word] += flow
                if flow > peaks[slot, word]:
                    peaks[slot, word], best_arcs[slot, word] = flow, arc
                flow = float32(0)
            elif after[slot + 1] != after[slot] + float32(guess[slot] != NO_WORD):
                flows[source, slot + 1] += flow
                flow = float32(0)
        flows[source, 0] += flow + shares[arc] * flows[targets[arc], 0]
    return masses, best_arcs
