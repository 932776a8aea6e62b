"""Choosing another domain's sentences by cross-entropy difference (Moore and Lewis, 2010)."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tedasr.lm.interpolation import best_weights, perplexity, word_probabilities
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.ngrams import SPECIAL_WORDS, NgramModel, text_log_probabilities
from tedasr.lm.text import Text, sentence_lengths
from tedasr.lm.vocabulary import total_counts
from tedasr.threads import thread_map

ORDER = 3
SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # of the sentences; each gives a threshold to try
TRIAL_NGRAMS = 20_000_000


class Selection(NamedTuple):
    chosen: np.ndarray  # bool [sentences]
    threshold: float
    perplexity: float  # on dev, mixed with the domain's own model


def select(
    own: Sequence[Text], other: Text, vocabulary: list[str], dev: Text, workshop: Path | None = None
) -> Selection:
    """The sentences under the threshold that gives the lowest dev perplexity. The search stops past the best."""
    differences = cross_entropy_differences(own, other, workshop)
    base, best = _model(own, vocabulary, workshop), None
    for threshold in np.unique(np.quantile(differences, SHARES, method="higher")).tolist():
        chosen = differences <= threshold
        trial = Selection(chosen, threshold, mixed_perplexity(base, other, chosen, dev, workshop))
        if best and trial.perplexity > best.perplexity:
            break
        best = trial
    assert best
    return best


def cross_entropy_differences(own: Sequence[Text], other: Text, workshop: Path | None = None) -> np.ndarray:
    """H_in(s) - H_out(s) of each of the other's sentences, in bits a word.

    Both models know only the words that the domain uses twice, and are trained on as much text. A sentence is judged
    by a sample of the other text that it is not in.
    """
    vocabulary = [*SPECIAL_WORDS, *(word for word, count in total_counts(own).items() if count > 1)]
    inside = _model(own, vocabulary, workshop)
    sentences = sum(len(sentence_lengths(piece)) for piece in other.pieces())
    share = min(sum(len(text.tokens) for text in own) / len(other.tokens), 0.5)
    ranks = np.random.default_rng(0).permutation(sentences)
    size = max(round(share * sentences), 1)
    samples = [ranks < size, ranks >= sentences - size]
    outside = [
        train_kneser_ney(other.where(sample, vocabulary), vocabulary, ORDER, TRIAL_NGRAMS, workshop)
        for sample in samples
    ]

    def entropies(piece: np.ndarray) -> np.ndarray:
        lengths = sentence_lengths(piece)
        logs = np.stack([text_log_probabilities(model.trie, piece) for model in (inside, *outside)])
        return -np.log2(10) * np.add.reduceat(logs, lengths.cumsum() - lengths, axis=1) / (lengths - 1)

    within, first, second = np.concatenate(list(thread_map(entropies, other.pieces(vocabulary))), axis=1)
    return within - np.where(samples[0], second, first)


def mixed_perplexity(
    base: NgramModel, other: Text, chosen: np.ndarray, dev: Text, workshop: Path | None = None
) -> float:
    pieces = other.where(chosen, base.vocabulary)
    probabilities = word_probabilities(
        [base, train_kneser_ney(pieces, base.vocabulary, ORDER, TRIAL_NGRAMS, workshop)], dev
    )
    return perplexity(best_weights(probabilities) @ probabilities)


def _model(texts: Sequence[Text], vocabulary: list[str], workshop: Path | None) -> NgramModel:
    pieces = chain.from_iterable(text.pieces(vocabulary) for text in texts)
    return train_kneser_ney(pieces, vocabulary, ORDER, TRIAL_NGRAMS, workshop)
