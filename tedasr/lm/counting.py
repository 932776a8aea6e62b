"""Counting n-grams, a shard at a time.

A shard holds the n-grams whose last word but one lies in a range. All that Kneser-Ney needs of an n-gram is then in its
own shard: those that share its history, those that extend it to the left, and those that it backs off to.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, njit

from tedasr.lm.ngrams import END_ID, START_ID

SHARD_TOKENS = 1 << 20  # its sorts then stay in the cache
MOST_SHARDS = 128  # each one costs a pass over the text


class Counts(NamedTuple):
    """A shard's n-grams of one order. Below the bigrams, the n-grams are the words."""

    first_words: np.ndarray
    suffixes: np.ndarray  # each one's place in the order below, without its first word
    histories: np.ndarray  # a number that it shares with those of the same words but the last
    counts: np.ndarray


def word_ranges(word_counts: np.ndarray) -> list[range]:
    size = max(SHARD_TOKENS, word_counts.sum() // MOST_SHARDS)
    edges = np.flatnonzero(np.diff(word_counts.cumsum() // size, prepend=-1)).tolist()
    return list(map(range, edges, [*edges[1:], len(word_counts)]))


def count_shard(tokens: np.ndarray, word_counts: np.ndarray, shard: range, order: int) -> list[Counts]:
    """From the bigrams up. Each order is found by sorting pairs of an n-gram one shorter and the word before it."""
    windows = np.empty((order, word_counts[shard.start : shard.stop].sum() + 1), np.int32)
    windows = windows[:, : _gather(tokens, shard.start, shard.stop, windows)]
    levels: list[Counts] = []
    places, size = windows[0], len(word_counts)
    for back in range(1, order):
        keys, places, counts = _distinct(places.astype(np.int64) * size + windows[back])
        suffixes, first_words = (part.astype(np.int32) for part in np.divmod(keys, size))
        histories = first_words
        if levels:
            histories = _distinct(levels[-1].histories[suffixes].astype(np.int64) * size + first_words)[1]
        levels.append(Counts(first_words, suffixes, histories, counts))
        if back + 1 < order:
            inside = windows[back] != START_ID
            places, windows = places[inside], windows.compress(inside, axis=1)
    return levels


def sort_with_ranks(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys, and a stable `argsort`. Where a key and its index fit in one number, a plain sort is faster."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        ranks = keys.argsort(kind="stable")
        return keys[ranks], ranks
    packed = keys.astype(np.int64) << bits | np.arange(len(keys))
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `np.unique`, with the inverse and the counts."""
    return _runs(*sort_with_ranks(keys))


@njit(nogil=True, cache=True)
def _runs(keys: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    places, counts, run = np.empty(len(keys), np.int32), np.zeros(len(keys), np.int32), int64(-1)
    for index in range(len(keys)):
        run += index == 0 or keys[index] != keys[run]
        keys[run], places[ranks[index]] = keys[index], run
        counts[run] += 1
    return keys[: run + 1], places, counts[: run + 1]


@njit(nogil=True, cache=True)
def _gather(tokens: np.ndarray, low: int, high: int, windows: np.ndarray) -> int:
    """Row k gets the word k places before each token that follows one of the range. Returns their number."""
    found = 0
    for index in range(1, len(tokens)):
        if np.uint32(tokens[index - 1] - low) < high - low and tokens[index - 1] != END_ID:
            for back in range(len(windows)):
                windows[back, found] = tokens[max(index - back, 0)]
            found += 1
    return found
