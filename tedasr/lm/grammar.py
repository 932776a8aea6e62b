"""An n-gram model as a grammar: a state for each history that some word follows."""

import math

import numpy as np

from tedasr.graphs.grammar import NO_FALLBACK, Grammar
from tedasr.lm.ngrams import END, NEVER, START, NgramModel
from tedasr.search.graph import NO_WORD
from tedasr.text.lexicon import Lexicon
from tedasr.text.words import MARKS, fold

TO_COST = -math.log(10)


def ngram_grammar(model: NgramModel, lexicon: Lexicon) -> Grammar:
    """Words that the lexicon cannot pronounce are left out. State 0 is the empty history."""
    word_ids = lexicon.ids(map(fold, model.vocabulary))
    start, end = model.vocabulary.index(START), model.vocabulary.index(END)
    spoken = word_ids > len(MARKS)

    # For each n-gram of the order in hand: the state that it leaves the model in, and the back-off paid to get there.
    homes, tolls = np.zeros(1, np.int64), np.zeros(1)
    contexts = suffixes = np.zeros(len(word_ids), np.int64)
    arcs, fallbacks, fallback_costs, states = [], [np.array([NO_FALLBACK])], [np.zeros(1)], 1
    last_words = [np.array([NO_WORD])]
    for n, ngrams in enumerate(model.orders):
        sources = homes[contexts]
        last = ngrams.words[:, -1]
        usable = _usable(ngrams.words, spoken, start, end) & (ngrams.log_probabilities > NEVER)
        homes, tolls = homes[suffixes], tolls[suffixes]
        if n + 1 < len(model.orders):
            longer = model.orders[n + 1].words
            contexts, suffixes = ngrams.find(longer[:, :-1]), ngrams.find(longer[:, 1:])
            histories = np.unique(contexts[_usable(longer, spoken, start, end)])
            tolls = tolls + TO_COST * ngrams.log_backoffs
            last_words.append(np.where(spoken, word_ids, NO_WORD)[last[histories]])
            fallbacks.append(homes[histories])
            fallback_costs.append(tolls[histories])
            homes[histories], tolls[histories] = states + np.arange(len(histories)), 0
            states += len(histories)
        if n == 0:
            first_state = homes[start]
        costs = TO_COST * ngrams.log_probabilities + np.where(last == end, 0, tolls)
        arcs.append((sources[usable], homes[usable], last[usable], costs[usable]))

    sources, targets, words, costs = map(np.concatenate, zip(*arcs, strict=True))
    ends = words == end
    final_costs = np.full(states, np.inf)
    final_costs[sources[ends]] = costs[ends]
    word_arcs = (sources[~ends], targets[~ends], word_ids[words[~ends]], costs[~ends])
    backoffs = (np.concatenate(fallbacks), np.concatenate(fallback_costs))
    return Grammar(*word_arcs, final_costs, *backoffs, np.concatenate(last_words), np.array([first_state]))


def _usable(rows: np.ndarray, spoken: np.ndarray, start: int, end: int) -> np.ndarray:
    """Whether a sentence of spoken words can hold each n-gram, and end it on a word or on its own end."""
    allowed = spoken[rows]
    allowed[:, 0] |= rows[:, 0] == start
    allowed[:, -1] = spoken[rows[:, -1]] | (rows[:, -1] == end)
    return allowed.all(axis=1)
