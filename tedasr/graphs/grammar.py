"""G: the word sequences that a graph allows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

NO_FALLBACK = -1


class Grammar(NamedTuple):
    """A weighted acceptor of words. A state's one epsilon arc, its fallback, is a language model's back-off."""

    sources: np.ndarray  # [arcs]
    targets: np.ndarray  # [arcs]
    words: np.ndarray  # [arcs]: ids in the lexicon
    costs: np.ndarray  # [arcs]
    final_costs: np.ndarray  # [states]
    fallbacks: np.ndarray  # [states]
    fallback_costs: np.ndarray  # [states]
    starts: np.ndarray  # a graph is compiled from each of these states


def transcript_grammar(transcripts: Sequence[np.ndarray]) -> Grammar:
    """A chain for each transcript of word ids."""
    ends = np.cumsum([len(words) + 1 for words in transcripts]) - 1
    states = int(ends[-1]) + 1
    final_costs = np.full(states, np.inf)
    final_costs[ends] = 0
    sources = np.flatnonzero(final_costs)
    arcs = (sources, sources + 1, np.concatenate(transcripts), np.zeros(len(sources)))
    return Grammar(*arcs, final_costs, np.full(states, NO_FALLBACK), np.zeros(states), np.r_[0, ends[:-1] + 1])
