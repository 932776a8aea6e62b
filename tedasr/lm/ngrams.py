"""A back-off n-gram model in sorted arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

START, END = "<s>", "</s>"
ABSENT = -1
NEVER = -99.0  # the logarithm by which ARPA files write a probability of zero


class Ngrams(NamedTuple):
    """The n-grams of one order, sorted by their words. Logarithms are to base 10."""

    words: np.ndarray  # int32 [ngrams, order]
    log_probabilities: np.ndarray  # float32 [ngrams]
    log_backoffs: np.ndarray  # float32 [ngrams]

    def take(self, chosen: np.ndarray) -> "Ngrams":
        return Ngrams(*(column[chosen] for column in self))

    def sorted(self) -> "Ngrams":
        return self.take(np.lexsort(self.words.T[::-1]))

    def find(self, rows: np.ndarray) -> np.ndarray:
        """The place of each row of words, or ABSENT."""
        if not len(self.words):
            return np.full(len(rows), ABSENT)
        keys, wanted = _keys(self.words), _keys(rows)
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[places] == wanted, places, ABSENT)


@dataclass(frozen=True)
class NgramModel:
    """With each n-gram, the model also holds it without its first word, and without its last."""

    vocabulary: list[str]  # unigram i is word i
    orders: list[Ngrams]

    def __len__(self) -> int:
        return sum(len(ngrams.words) for ngrams in self.orders)


def log_probabilities(orders: list[Ngrams], rows: np.ndarray) -> np.ndarray:
    """Of each row's last word after its others, backing off where the model does not hold the row."""
    ngrams = orders[rows.shape[1] - 1]
    places = ngrams.find(rows)
    result, missing = np.zeros(len(rows), np.float32), places == ABSENT
    result[~missing] = ngrams.log_probabilities[places[~missing]]
    if missing.any():
        lower = orders[rows.shape[1] - 2]
        backoffs = np.append(lower.log_backoffs, 0)[lower.find(rows[missing, :-1])]
        result[missing] = backoffs + log_probabilities(orders, rows[missing, 1:])
    return result


def with_gaps_filled(orders: list[Ngrams]) -> list[Ngrams]:
    """Add the shorter n-grams that pruning left out, at the probabilities that they had by backing off."""
    orders = list(orders)
    for index in range(len(orders) - 2, 0, -1):
        longer = orders[index + 1].words
        parts = np.concatenate([longer[:, :-1], longer[:, 1:]])
        missing = np.unique(parts[orders[index].find(parts) == ABSENT], axis=0)
        if len(missing):
            added = (missing, log_probabilities(orders, missing), np.zeros(len(missing), np.float32))
            orders[index] = Ngrams(*map(np.concatenate, zip(orders[index], added, strict=True))).sorted()
    return orders


def _keys(rows: np.ndarray) -> np.ndarray:
    """A scalar for each row, which sorts as the row does."""
    if rows.shape[1] <= 2:
        return rows[:, 0].astype(np.int64) << 32 | rows[:, -1]
    return np.ascontiguousarray(rows, ">u4").view(f"S{4 * rows.shape[1]}")[:, 0]
