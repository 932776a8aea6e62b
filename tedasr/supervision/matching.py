"""Where what was heard agrees with what is written."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence

import numpy as np
from rapidfuzz.distance import LCSseq

UNMATCHED = -1


def common_subsequence(one: Sequence[Hashable], other: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places in both of a longest one. Its table takes a bit for each pair of the items that they share."""
    shared = {item: number for number, item in enumerate(set(one) & set(other))}
    rows, columns = ([place for place, item in enumerate(items) if item in shared] for items in (one, other))
    edits = LCSseq.editops([shared[one[place]] for place in rows], [shared[other[place]] for place in columns])
    return [(rows[a + step], columns[b + step]) for a, b, size in edits.as_matching_blocks() for step in range(size)]


def increasing_subsequence(values: Sequence[int]) -> list[int]:
    """The places of a longest one.

    >>> increasing_subsequence([0, 7, 1, 2, 2, 3])
    [0, 2, 4, 5]
    """
    ends, before = list[int](), []  # the place at which the best of each length ends; each place's predecessor
    for place, value in enumerate(values):
        length = bisect_left(ends, value, key=values.__getitem__)
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [place]
    path = ends[-1:]
    while path and before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return path[::-1]


def match_words(heard: Sequence[str], written: Sequence[str], run: int) -> np.ndarray:
    """Each heard word's place among the written, or UNMATCHED. Single words would match by chance, so runs are matched.

    >>> match_words("so we go on and on".split(), "and we go to and on".split(), 2).tolist()
    [-1, 1, 2, -1, 4, 5]
    """
    places, last = np.full(len(heard), UNMATCHED), (-1, -1)
    grams = (list(zip(*(words[shift:] for shift in range(run)), strict=False)) for words in (heard, written))
    for row, column in common_subsequence(*grams):
        for step in range(max(last[0] - row, last[1] - column, -1) + 1, run):
            last = row + step, column + step
            places[last[0]] = last[1]
    return places


def matching_runs(places: np.ndarray) -> list[range]:
    """
    >>> matching_runs(np.array([-1, 0, 1, 4, 5, 6, -1]))
    [range(1, 3), range(3, 6)]
    """
    matched = places != UNMATCHED
    joined = matched[:-1] & (np.diff(places) == 1)
    starts, ends = np.flatnonzero(matched & ~np.r_[False, joined]), np.flatnonzero(matched & ~np.r_[joined, False])
    return list(map(range, starts.tolist(), (ends + 1).tolist()))
