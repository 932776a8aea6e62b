"""Interpolated modified Kneser-Ney (Chen and Goodman), with counts in arrays."""

from array import array
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tedasr.lm.ngrams import END, NEVER, START, NgramModel, Ngrams
from tedasr.text.words import EVENTS, UNKNOWN

START_ID, END_ID, UNKNOWN_ID = 0, 1, 2
FALLBACK_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])  # for a text too small to estimate them from


class _Counts(NamedTuple):
    """The n-grams of one order, sorted."""

    words: np.ndarray  # [ngrams, order]
    counts: np.ndarray
    contexts: np.ndarray  # each one's place among the shorter n-grams, without its last word
    suffixes: np.ndarray  # and without its first


def train_kneser_ney(
    sentences: Iterable[Sequence[str]], known_words: Container[str], order: int, max_ngrams: int | None = None
) -> NgramModel:
    """Words that are not known count as `<unk>`. The rarest n-grams are dropped until `max_ngrams` remain."""
    vocabulary, tokens = _encode(sentences, known_words)
    levels = _count(tokens, len(vocabulary), order)
    cutoff = _cutoff(levels, max_ngrams)
    orders: list[Ngrams] = []
    kept_before = np.ones(1, bool)
    probabilities = np.full(1, 1 / (len(vocabulary) - 1))  # below the unigrams, every word but <s> is as likely
    for n, level in enumerate(levels, 1):
        counts = _adjusted_counts(level, levels[n] if n < order else None)
        kept = (level.counts > cutoff) | (n == 1)
        discounted = np.where(kept, counts - _discounts(counts)[counts.clip(max=3)], 0)
        totals = np.bincount(level.contexts, counts, len(probabilities))
        backoffs = 1 - np.bincount(level.contexts, discounted, len(totals)) / totals.clip(min=1)
        probabilities = discounted / totals[level.contexts] + backoffs[level.contexts] * probabilities[level.suffixes]
        if orders:
            orders[-1].log_backoffs[:] = np.log10(backoffs[kept_before])
        logs = np.log10(probabilities[kept]).astype(np.float32)
        orders.append(Ngrams(level.words[kept], logs, np.zeros_like(logs)))
        kept_before = kept
    orders[0].log_probabilities[START_ID] = NEVER
    return NgramModel(vocabulary, orders)


def _encode(sentences: Iterable[Sequence[str]], known_words: Container[str]) -> tuple[list[str], np.ndarray]:
    vocabulary = [START, END, UNKNOWN]

    class Ids(dict[str, int]):
        def __missing__(self, word: str) -> int:
            self[word] = len(vocabulary) if word in known_words else UNKNOWN_ID
            if self[word] != UNKNOWN_ID:
                vocabulary.append(word)
            return self[word]

    ids, tokens = Ids(), array("i")
    for sentence in sentences:
        if words := [ids[word] for word in sentence if word not in EVENTS]:
            tokens.extend([START_ID, *words, END_ID])
    if not tokens:
        raise ValueError("there is no text to count")
    return vocabulary, np.frombuffer(tokens, np.int32)


def _count(tokens: np.ndarray, size: int, order: int) -> list[_Counts]:
    """Each order is counted by sorting pairs of the order before it and the next word."""
    nowhere = np.zeros(size, np.int64)
    levels = [_Counts(np.arange(size, dtype=np.int32)[:, None], np.bincount(tokens, minlength=size), nowhere, nowhere)]
    ngram_at = tokens  # the place of the n-gram that starts at each token
    starts = np.arange(len(tokens))
    for n in range(1, order):
        starts = starts[tokens[starts + n - 1] != END_ID]
        pairs = ngram_at[starts].astype(np.int64) * size + tokens[starts + n]
        keys, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        contexts, last_words = np.divmod(keys, size)
        suffixes = np.empty_like(contexts)
        suffixes[places] = ngram_at[starts + 1]
        words = np.column_stack([levels[-1].words[contexts], last_words.astype(np.int32)])
        levels.append(_Counts(words, counts, contexts, suffixes))
        ngram_at = np.empty_like(tokens)
        ngram_at[starts] = places
    return levels


def _adjusted_counts(level: _Counts, longer: _Counts | None) -> np.ndarray:
    """Below the highest order, an n-gram counts the words seen before it, unless it starts a sentence."""
    counts = level.counts.copy()
    if longer is not None:
        counts = np.where(level.words[:, 0] == START_ID, counts, np.bincount(longer.suffixes, minlength=len(counts)))
    if level.words.shape[1] == 1:
        counts[START_ID] = 0
    return counts


def _discounts(counts: np.ndarray) -> np.ndarray:
    """Dₖ = k - (k + 1) Y nₖ₊₁ / nₖ with Y = n₁ / (n₁ + 2 n₂), for counts of 0, 1, 2 and more."""
    n, k = np.bincount(counts.clip(max=5), minlength=6), np.arange(1, 4)
    if not n[1:4].all():
        return FALLBACK_DISCOUNTS
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    return np.r_[0, discounts] if (discounts > 0).all() else FALLBACK_DISCOUNTS


def _cutoff(levels: list[_Counts], max_ngrams: int | None) -> int:
    """The count at or below which n-grams above the unigrams are dropped."""
    counts = np.concatenate([np.zeros(0, np.int64), *(level.counts for level in levels[1:])])
    room = len(counts) if max_ngrams is None else max(max_ngrams - len(levels[0].counts), 0)
    return int(np.partition(counts, -room - 1)[-room - 1]) if room < len(counts) else 0
