"""Writing ARPA files, in the strict form that kenlm reads."""

from pathlib import Path

import numpy as np
from numba import int64, njit

from tedasr.lm.ngrams import NgramModel, Trie
from tedasr.threads import thread_map

LINES_AT_ONCE = 1 << 16
DECIMALS = 6
NUMBER_BYTES = 12  # with its sign and the white space beside it
TAB, NEWLINE, SPACE, MINUS, POINT, ZERO = b"\t\n -.0"


def write_arpa(model: NgramModel, path: Path) -> None:
    spellings = [word.encode() for word in model.vocabulary]
    letters, first_letter = np.frombuffer(b"".join(spellings), np.uint8), np.cumsum([0, *map(len, spellings)])
    parents = model.parents()
    levels = model.levels() + [slice(0, 0)] * (model.order == 1)  # kenlm needs a section of 2-grams, even if empty
    with path.open("wb") as file:
        file.write(b"\\data\\\n")
        file.writelines(b"ngram %d=%d\n" % (n, level.stop - level.start) for n, level in enumerate(levels, 1))
        for order, level in enumerate(levels, 1):

            def lines(start: int, order: int = order, stop: int = level.stop) -> np.ndarray:
                end = min(start + LINES_AT_ONCE, stop)
                return _lines(model.trie, parents, start, end, order, order < model.order, letters, first_letter)

            file.write(b"\n\\%d-grams:\n" % order)
            file.writelines(text.data for text in thread_map(lines, range(level.start, level.stop, LINES_AT_ONCE)))
        file.write(b"\n\\end\\\n")


@njit(nogil=True, cache=True)
def _lines(
    trie: Trie,
    parents: np.ndarray,
    start: int,
    end: int,
    order: int,
    with_backoffs: bool,
    letters: np.ndarray,
    first_letter: np.ndarray,
) -> np.ndarray:
    rows, size = np.empty((end - start, order), np.int32), 0
    for index in range(end - start):
        node = int64(start + index)
        for column in range(order - 1, -1, -1):
            rows[index, column] = word = trie.words[node]
            size += 1 + first_letter[word + 1] - first_letter[word]
            node = int64(parents[node])
    text, at = np.empty(size + 2 * NUMBER_BYTES * len(rows), np.uint8), 0
    for index in range(end - start):
        at = _put_number(text, at, trie.log_probabilities[start + index])
        for column in range(order):
            text[at], word = SPACE if column else TAB, rows[index, column]
            at += 1
            for letter in range(first_letter[word], first_letter[word + 1]):
                text[at] = letters[letter]
                at += 1
        if with_backoffs:
            text[at] = TAB
            at = _put_number(text, at + 1, trie.log_backoffs[start + index])
        text[at] = NEWLINE
        at += 1
    return text[:at]


@njit(inline="always")
def _put_number(text: np.ndarray, at: int, value: float) -> int:
    """For values above -100 and below 100."""
    whole, fraction = divmod(int64(min(abs(np.float64(value)), 99.0) * 10**DECIMALS + 0.5), 10**DECIMALS)
    text[at] = MINUS
    at += value < 0
    text[at] = ZERO + whole // 10
    at += whole >= 10
    text[at], text[at + 1] = ZERO + whole % 10, POINT
    for place in range(DECIMALS, 0, -1):
        fraction, digit = divmod(fraction, 10)
        text[at + 1 + place] = ZERO + digit
    return at + 2 + DECIMALS
