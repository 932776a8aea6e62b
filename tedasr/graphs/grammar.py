"""G: the word sequences that a graph allows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tedasr.search.graph import NO_WORD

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
    last_words: np.ndarray  # [states]: the word that always leads to each, or NO_WORD
    starts: np.ndarray  # a graph is compiled from each of these states


def transcript_grammar(transcripts: Sequence[np.ndarray]) -> Grammar:
    """A chain for each transcript of word ids."""
    ends = np.cumsum([len(words) + 1 for words in transcripts]) - 1
    states = int(ends[-1]) + 1
    final_costs = np.full(states, np.inf)
    final_costs[ends] = 0
    sources = np.flatnonzero(final_costs)
    words, last_words = np.concatenate(transcripts), np.full(states, NO_WORD)
    last_words[sources + 1] = words
    arcs = (sources, sources + 1, words, np.zeros(len(sources)))
    no_fallbacks = (np.full(states, NO_FALLBACK), np.zeros(states))
    return Grammar(*arcs, final_costs, *no_fallbacks, last_words, np.r_[0, ends[:-1] + 1])


def with_loops(grammar: Grammar, words: np.ndarray, costs: np.ndarray) -> Grammar:
    """Let these words come anywhere, by loops on state 0, to which every state of a language model backs off."""
    return grammar._replace(
        sources=np.r_[grammar.sources, np.zeros_like(words)],
        targets=np.r_[grammar.targets, np.zeros_like(words)],
        words=np.r_[grammar.words, words],
        costs=np.r_[grammar.costs, costs],
    )
