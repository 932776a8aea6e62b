"""Splitting text into words and numbering them, without a Python string for each."""

import numpy as np
from numba import njit, uint64

from tedasr.lm.ngrams import END_ID, START_ID

SPACE, NEWLINE = b" \n"
FIRST_WORD = 2


def split_words(block: str) -> tuple[list[str], np.ndarray]:
    """The different words, numbered from FIRST_WORD; and every line's numbers between START_ID and END_ID.

    >>> words, tokens = split_words("b é  b\\nc")
    >>> words, tokens.tolist()
    (['b', 'é', 'c'], [0, 2, 3, 2, 1, 0, 4, 1])
    """
    data = f"{block}\n".encode(errors="replace")
    spans, tokens = _number_words(np.frombuffer(data, np.uint8))
    return [data[start:end].decode() for start, end in spans.tolist()], tokens


@njit(nogil=True, cache=True)
def _number_words(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A word is known by a 64-bit hash of its bytes."""
    spans, tokens = np.empty((len(data) // 2 + 1, 2), np.int64), np.empty(2 * len(data) + 1, np.int32)
    number_of_key, key, start, count = {uint64(0): 0}, uint64(0), 0, 1
    tokens[0] = START_ID
    for at, byte in enumerate(data):
        if byte != SPACE and byte != NEWLINE:
            key = (key ^ key >> uint64(29) ^ uint64(byte + 1)) * uint64(0x2545F4914F6CDD1D)
            continue
        if at > start:
            known = len(number_of_key)
            number = number_of_key.setdefault(key, known)
            if number == known:
                spans[number - 1] = start, at
            tokens[count] = FIRST_WORD + number - 1
            count += 1
        if byte == NEWLINE:
            tokens[count], tokens[count + 1] = END_ID, START_ID
            count += 2
        key, start = uint64(0), at + 1
    return spans[: len(number_of_key) - 1], tokens[: count - 1]
