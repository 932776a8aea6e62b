"""Cutting each word and its pronunciation into graphones: one letter, with the 0, 1 or 2 phones that it stands for."""

from typing import NamedTuple

import numpy as np
from numba import njit

EM_ITERATIONS = 8
MOST_PHONES = 2


class Pairs(NamedTuple):
    """Packed spellings and pronunciations. Phones count from 1."""

    letters: np.ndarray
    first_letter: np.ndarray
    phones: np.ndarray
    first_phone: np.ndarray


def cut_into_graphones(pairs: Pairs) -> np.ndarray:
    """[letters, 3]: each letter and its two phones, 0 standing for none. A pair that cannot be cut has -1 for phones.

    The graphones' probabilities are learnt by EM, over every way to cut every pair.
    """
    sounds = int(pairs.phones.max()) + 1
    probabilities = np.ones((int(pairs.letters.max()) + 1, sounds, sounds))
    probabilities[:, :, 1:] = probabilities[:, 0, 0] = 0.1  # most letters stand for one phone
    for _ in range(EM_ITERATIONS):
        counts = _expected_counts(pairs, probabilities)
        probabilities = counts / counts.sum((1, 2), keepdims=True).clip(min=1e-30)
    return _best_cuts(pairs, probabilities)


@njit(inline="always")
def _sound(phones: np.ndarray, start: int, length: int) -> tuple[int, int]:
    return phones[start] if length > 0 else 0, phones[start + 1] if length > 1 else 0


@njit(nogil=True, cache=True)
def _to_end(letters: np.ndarray, phones: np.ndarray, probabilities: np.ndarray, best_only: bool) -> np.ndarray:
    """[letters + 1, phones + 1]: the probability of the rest of the pair, from each point."""
    beta = np.zeros((len(letters) + 1, len(phones) + 1))
    beta[-1, -1] = 1
    for i in range(len(letters) - 1, -1, -1):
        for j in range(len(phones) + 1):
            for length in range(min(MOST_PHONES, len(phones) - j) + 1):
                first, second = _sound(phones, j, length)
                way = probabilities[letters[i], first, second] * beta[i + 1, j + length]
                beta[i, j] = max(beta[i, j], way) if best_only else beta[i, j] + way
    return beta


@njit(inline="always")
def _pair(pairs: Pairs, index: int) -> tuple[np.ndarray, np.ndarray]:
    letters = pairs.letters[pairs.first_letter[index] : pairs.first_letter[index + 1]]
    return letters, pairs.phones[pairs.first_phone[index] : pairs.first_phone[index + 1]]


@njit(nogil=True, cache=True)
def _expected_counts(pairs: Pairs, probabilities: np.ndarray) -> np.ndarray:
    counts = np.zeros_like(probabilities)
    for index in range(len(pairs.first_letter) - 1):
        letters, phones = _pair(pairs, index)
        beta = _to_end(letters, phones, probabilities, False)
        alpha = np.zeros_like(beta)
        alpha[0, 0] = 1 / beta[0, 0] if beta[0, 0] > 1e-300 else 0
        for i in range(len(letters)):
            for j in range(len(phones) + 1):
                for length in range(min(MOST_PHONES, len(phones) - j) + 1):
                    first, second = _sound(phones, j, length)
                    way = alpha[i, j] * probabilities[letters[i], first, second]
                    alpha[i + 1, j + length] += way
                    counts[letters[i], first, second] += way * beta[i + 1, j + length]
    return counts


@njit(nogil=True, cache=True)
def _best_cuts(pairs: Pairs, probabilities: np.ndarray) -> np.ndarray:
    cuts = np.full((len(pairs.letters), 3), -1)
    for index in range(len(pairs.first_letter) - 1):
        letters, phones = _pair(pairs, index)
        beta, j = _to_end(letters, phones, probabilities, True), 0
        for i in range(len(letters) if beta[0, 0] > 0 else 0):
            for length in range(min(MOST_PHONES, len(phones) - j), -1, -1):
                first, second = _sound(phones, j, length)
                if probabilities[letters[i], first, second] * beta[i + 1, j + length] >= beta[i, j] * (1 - 1e-9):
                    cuts[pairs.first_letter[index] + i] = (letters[i], first, second)
                    j += length
                    break
    return cuts
