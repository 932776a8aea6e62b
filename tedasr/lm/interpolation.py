"""Linear interpolation of n-gram models into one, with weights by EM."""

from collections.abc import Sequence

import numpy as np

from tedasr.lm.ngrams import NEVER, START_ID, UNKNOWN_ID, NgramModel, steps, text_log_probabilities
from tedasr.lm.text import Text

EM_ITERATIONS = 100


def word_probabilities(models: Sequence[NgramModel], text: Text) -> np.ndarray:
    """[models, tokens], of the tokens that some model knows. A model gives 0 to a word that it lacks."""
    tokens = text.tokens
    logs = np.stack([text_log_probabilities(model.trie, model.ids(text.words)[tokens]) for model in models])
    scored = (tokens != START_ID) & (tokens != UNKNOWN_ID) & (logs > NEVER).any(0)
    return 10 ** logs[:, scored].astype(np.float64)


def best_weights(probabilities: np.ndarray) -> np.ndarray:
    """λᵢ ← the mean, over tokens, of λᵢ pᵢ / Σⱼ λⱼ pⱼ."""
    weights = np.full(len(probabilities), 1 / len(probabilities))
    for _ in range(EM_ITERATIONS):
        weights = weights * (probabilities / (weights @ probabilities)).mean(1)
    return weights


def perplexity(probabilities: np.ndarray) -> float:
    return float(np.exp(-np.log(probabilities).mean()))


def interpolate(models: Sequence[NgramModel], weights: Sequence[float]) -> NgramModel:
    """Each n-gram of any of the models gets Σ λᵢ pᵢ, and the back-off weights are found anew."""
    if len(models) == 1:
        return models[0]
    vocabulary = list(dict.fromkeys(word for model in models for word in model.vocabulary))
    members = [_Member(model, vocabulary) for model in models]
    mixture, keys = None, np.arange(len(vocabulary))
    for order in range(max(model.order for model in models)):
        own_keys = [member.keys(order) for member in members]
        if mixture:
            keys = np.sort(np.concatenate(own_keys))
            keys = keys[np.diff(keys, prepend=-1) > 0]
        parents, words = (part.astype(np.int32) for part in np.divmod(keys, len(vocabulary)))
        total = np.zeros(len(keys))
        for member, weight, own in zip(members, weights, own_keys, strict=True):
            total += weight * member.advance(parents, words, np.searchsorted(keys, own))
        logs = np.log10(total.clip(min=10**NEVER)).astype(np.float32)
        mixture = mixture.extended(parents, words, logs) if mixture else NgramModel.of_unigrams(vocabulary, logs)
    assert mixture
    return mixture.normalise()


class _Member:
    """Follows one model through the mixture as that grows."""

    def __init__(self, model: NgramModel, vocabulary: list[str]) -> None:
        self.model, self.parents, self.own_words = model, model.parents(), model.ids(vocabulary)
        self.mixed_words = np.argsort(self.own_words)[len(vocabulary) - len(model.vocabulary) :]
        self.mixed_nodes = np.zeros(1, np.int64)  # of the model's own
        self.own_nodes = np.zeros(1, np.int32)  # where each of the mixture's leaves the model

    def keys(self, order: int) -> np.ndarray:
        level = self.model.levels()[order] if order < self.model.order else slice(0)
        return (
            self.mixed_nodes[self.parents[level]] * len(self.own_words) + self.mixed_words[self.model.trie.words[level]]
        )

    def advance(self, parents: np.ndarray, words: np.ndarray, own_places: np.ndarray) -> np.ndarray:
        """The probabilities of the mixture's next order."""
        logs, nodes = steps(self.model.trie, self.own_nodes[parents], self.own_words[words])
        self.mixed_nodes = np.r_[self.mixed_nodes, len(self.own_nodes) + own_places]
        self.own_nodes = np.r_[self.own_nodes, nodes]
        return 10 ** logs.astype(np.float64)
