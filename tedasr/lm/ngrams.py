"""A back-off n-gram model as a trie in flat arrays, which can be memory-mapped, and queried from numba."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import int64, njit

from tedasr.text.words import UNKNOWN

START, END = "<s>", "</s>"
SPECIAL_WORDS = (START, END, UNKNOWN)  # every vocabulary begins with these
START_ID, END_ID, UNKNOWN_ID = range(3)
ROOT, ABSENT = 0, -1
NEVER = -99.0  # the logarithm by which ARPA files write a probability of zero


class Trie(NamedTuple):
    """A node for each n-gram, sorted by order and then by words. Node 0 is the empty one, and node 1 + w is word w.

    With each n-gram, the trie also holds it without its last word (its parent) and without its first (its suffix).
    """

    words: np.ndarray  # int32 [nodes]: the last word
    log_probabilities: np.ndarray  # float32 [nodes], to base 10
    log_backoffs: np.ndarray  # float32 [nodes]
    suffixes: np.ndarray  # int32 [nodes]
    first_child: np.ndarray  # int32 [nodes + 1]
    first_of_order: np.ndarray  # int64 [order + 2]


@dataclass(frozen=True)
class NgramModel:
    vocabulary: list[str]
    trie: Trie

    @classmethod
    def of_unigrams(cls, vocabulary: list[str], log_probabilities: np.ndarray) -> "NgramModel":
        nodes = len(vocabulary) + 1
        logs = np.r_[0, log_probabilities].clip(min=NEVER).astype(np.float32)
        links = np.zeros(nodes, np.int32), np.r_[1, np.full(nodes, nodes)].astype(np.int32)
        words = np.arange(-1, nodes - 1, dtype=np.int32)
        return cls(vocabulary, Trie(words, logs, np.zeros_like(logs), *links, np.array([0, 1, nodes])))

    def __len__(self) -> int:
        return len(self.trie.words) - 1

    @property
    def order(self) -> int:
        return len(self.trie.first_of_order) - 2

    def levels(self) -> list[slice]:
        """The nodes of each order, from the unigrams up."""
        return [slice(*ends) for ends in pairwise(self.trie.first_of_order[1:].tolist())]

    def parents(self) -> np.ndarray:
        """int32 [nodes]"""
        sizes = np.diff(self.trie.first_child[: self.trie.first_of_order[-2] + 1])
        sizes[ROOT] += 1
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def ids(self, words: list[str]) -> np.ndarray:
        """Each word's id, or ABSENT."""
        known = {word: number for number, word in enumerate(self.vocabulary)}
        return np.array([known.get(word, ABSENT) for word in words], np.int32)

    def extended(self, parents: np.ndarray, words: np.ndarray, log_probabilities: np.ndarray) -> "NgramModel":
        """With one more order, whose n-grams may come in any sequence. Their back-off weights are 1."""
        *columns, first_of_order = self.trie
        grown = Trie._make(
            [
                *(np.pad(column, (0, len(words))) for column in columns),
                np.r_[first_of_order, first_of_order[-1] + len(words)],
            ]
        )
        _place(grown, parents, words, log_probabilities)
        return replace(self, trie=grown)

    def normalise(self) -> "NgramModel":
        """Set each back-off weight, in place, so that the probabilities after its n-gram sum to 1."""
        _set_backoffs(self.trie)
        return self


@njit(inline="always")
def child(trie: Trie, node: int, word: int) -> int:
    if node == ROOT:
        return int64(1 + word)
    low, end = int64(trie.first_child[node]), int64(trie.first_child[node + 1])
    size = end - low
    while size > 1:
        half = size >> 1
        low += half * (trie.words[low + half] <= word)
        size -= half
    return low if size and trie.words[low] == word else int64(ABSENT)


@njit(inline="always")
def step(trie: Trie, node: int, word: int) -> tuple[float, int]:
    """A word's log-probability after a node, and the node of the longest n-gram that then ends the history."""
    if word == ABSENT:
        return NEVER, int64(ROOT)
    total, at = 0.0, int64(node)
    found = child(trie, at, word)
    while found == ABSENT:
        total += trie.log_backoffs[at]
        at = int64(trie.suffixes[at])
        found = child(trie, at, word)
    return total + trie.log_probabilities[found], found


@njit(nogil=True, cache=True)
def steps(trie: Trie, nodes: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    logs, reached = np.empty(len(nodes), np.float32), np.empty(len(nodes), np.int32)
    for index in range(len(nodes)):
        logs[index], reached[index] = step(trie, nodes[index], words[index])
    return logs, reached


@njit(nogil=True, cache=True)
def text_log_probabilities(trie: Trie, tokens: np.ndarray) -> np.ndarray:
    """Of each token of sentences that run from START to END; 0 for START itself."""
    logs, node = np.zeros(len(tokens), np.float32), int64(ROOT)
    for index, word in enumerate(tokens):
        if word == START_ID:
            node = int64(1 + START_ID)
        else:
            logs[index], node = step(trie, node, word)
    return logs


@njit(nogil=True, cache=True)
def find(trie: Trie, rows: np.ndarray) -> np.ndarray:
    """The node of each row of words, or ABSENT."""
    nodes = np.empty(len(rows), np.int32)
    for index in range(len(rows)):
        node = int64(ROOT)
        for column in range(rows.shape[1]):
            if node != ABSENT:
                node = child(trie, node, rows[index, column])
        nodes[index] = node
    return nodes


@njit(nogil=True, cache=True)
def _place(trie: Trie, parents: np.ndarray, words: np.ndarray, log_probabilities: np.ndarray) -> None:
    """Fill in the highest order: a counting sort by parent, and then each family by word."""
    first_parent, first, end = trie.first_of_order[-3:]
    ends = trie.first_child[first_parent + 1 : first + 1]
    ends[:] = 0
    for parent in parents:
        ends[parent - first_parent] += 1
    place = first
    for index in range(len(ends)):
        ends[index], place = place, place + ends[index]
    for index in range(len(parents)):
        place = ends[parents[index] - first_parent]
        ends[parents[index] - first_parent] += 1
        trie.words[place], trie.log_probabilities[place] = words[index], log_probabilities[index]
    trie.first_child[first:] = end
    for parent in range(first_parent, first):
        low, high = trie.first_child[parent], trie.first_child[parent + 1]
        for node in range(low + 1, high):
            if trie.words[node] < trie.words[node - 1]:
                ranks = np.argsort(trie.words[low:high])
                trie.words[low:high] = trie.words[low:high][ranks]
                trie.log_probabilities[low:high] = trie.log_probabilities[low:high][ranks]
                break
        for node in range(low, high):
            trie.suffixes[node] = child(trie, int64(trie.suffixes[parent]), trie.words[node])


@njit(nogil=True, cache=True, fastmath=True)
def _set_backoffs(trie: Trie) -> None:
    """(1 - Σ p(w | h)) / (1 - Σ p(w | h without its first word)), over the words seen after h."""
    ln10 = np.log(10)
    for node in range(1, trie.first_of_order[-2]):
        left = left_below = 1.0
        for seen in range(trie.first_child[node], trie.first_child[node + 1]):
            left -= np.exp(ln10 * trie.log_probabilities[seen])
            left_below -= np.exp(ln10 * trie.log_probabilities[trie.suffixes[seen]])
        trie.log_backoffs[node] = np.log10(max(left, 1e-9) / left_below) if left_below > 1e-7 else 0
