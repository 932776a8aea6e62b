"""Entropy pruning (Stolcke, 1998): drop the n-grams whose loss changes the model least."""

import numpy as np

from tedasr.lm.ngrams import END_ID, START_ID, NgramModel


def prune(model: NgramModel, max_ngrams: int) -> NgramModel:
    """At most `max_ngrams`, but every unigram. An n-gram stays as long as a longer one needs it."""
    if len(model) <= max(max_ngrams, len(model.vocabulary)):
        return model
    trie, parents, (unigrams, *levels) = model.trie, model.parents(), model.levels()
    worth = relative_entropies(model)
    for level in reversed(levels):
        for shorter in (parents, trie.suffixes):
            np.maximum.at(worth, shorter[level], worth[level].copy())
    worth[: unigrams.stop] = np.inf
    dropped = len(model) - max(max_ngrams, len(model.vocabulary))
    kept = worth > np.partition(worth, dropped - 1)[dropped - 1]
    numbers = kept.cumsum(dtype=np.int32) - 1

    pruned = NgramModel.of_unigrams(model.vocabulary, trie.log_probabilities[unigrams])
    for level in levels:
        nodes = level.start + np.flatnonzero(kept[level])
        pruned = pruned.extended(numbers[parents[nodes]], trie.words[nodes], trie.log_probabilities[nodes])
    return pruned.normalise()


def relative_entropies(model: NgramModel) -> np.ndarray:
    """[nodes]: the divergence, in nats, of the model without each n-gram from the whole model."""
    trie, parents = model.trie, model.parents()
    entropies, chances = np.zeros(len(parents), np.float32), 10**trie.log_probabilities
    chances[1 + START_ID] = chances[1 + END_ID]  # a sentence starts as often as one ends
    for level in model.levels()[1:]:
        history = parents[level]
        p, below = (10 ** trie.log_probabilities[nodes].astype(np.float64) for nodes in (level, trie.suffixes[level]))
        left, left_below = ((1 - np.bincount(history, each))[history].clip(min=1e-9) for each in (p, below))
        backoff = np.log((left + p) / (left_below + below))
        change = p * (np.log(below / p) + backoff) + left * (backoff - np.log(left / left_below))
        entropies[level] = -chances[history] * change
        chances[level] *= chances[history]
    return entropies
