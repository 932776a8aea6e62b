"""An n-gram model as a grammar: a state for each history that some word follows."""

import math

import numpy as np

from tedasr.graphs.grammar import NO_FALLBACK, Grammar
from tedasr.lm.ngrams import END_ID, NEVER, ROOT, START_ID, NgramModel
from tedasr.search.graph import NO_WORD
from tedasr.text.lexicon import Lexicon
from tedasr.text.words import MARKS, fold

TO_COST = -math.log(10)


def ngram_grammar(model: NgramModel, lexicon: Lexicon) -> Grammar:
    """Words that the lexicon cannot pronounce are left out. State 0 is the empty history."""
    trie, parents = model.trie, model.parents()
    labels = lexicon.ids(map(fold, model.vocabulary))[trie.words]
    spoken, ends = labels > len(MARKS), trie.words == END_ID
    labels[~spoken], labels[ROOT] = NO_WORD, NO_WORD

    reachable = spoken.copy()
    reachable[[ROOT, 1 + START_ID]] = True
    for level in model.levels():
        reachable[level] &= reachable[parents[level]]
    usable = reachable[parents] & (spoken | ends) & (trie.log_probabilities > NEVER)
    usable[ROOT] = False
    histories = np.unique(np.r_[ROOT, parents[usable]])

    # For each n-gram: the state that it leaves the model in, and the back-off paid to get there.
    homes, tolls = np.full(len(parents), -1), TO_COST * trie.log_backoffs.astype(np.float64)
    homes[histories] = np.arange(len(histories))
    fallback_costs, tolls[histories] = tolls[histories], 0
    for level in model.levels():
        passing = level.start + np.flatnonzero(homes[level] < 0)
        homes[passing] = homes[trie.suffixes[passing]]
        tolls[passing] += tolls[trie.suffixes[passing]]
    fallbacks = np.r_[NO_FALLBACK, homes[trie.suffixes[histories[1:]]]]
    fallback_costs += tolls[trie.suffixes[histories]]

    costs, final_costs = TO_COST * trie.log_probabilities, np.full(len(histories), np.inf)
    final_costs[homes[parents[usable & ends]]] = costs[usable & ends]
    arcs = np.flatnonzero(usable & ~ends)
    word_arcs = (homes[parents[arcs]], homes[arcs], labels[arcs], costs[arcs] + tolls[arcs])
    return Grammar(*word_arcs, final_costs, fallbacks, fallback_costs, labels[histories], homes[[1 + START_ID]])
