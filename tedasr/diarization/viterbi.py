"""The best sequence of classes, where every change costs the same."""

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def best_classes(scores: np.ndarray, change_costs: np.ndarray) -> np.ndarray:
    """[steps] from [steps, classes], and the cost of a change before each step."""
    stayed, leaders = np.empty(scores.shape, np.bool_), np.empty(len(scores), np.int64)
    totals = np.zeros(scores.shape[1])
    for step in range(len(scores)):
        leaders[step] = totals.argmax()
        changed = totals[leaders[step]] - change_costs[step]
        for each in range(len(totals)):
            stayed[step, each] = totals[each] >= changed
            totals[each] = max(totals[each], changed) + scores[step, each]
    path, at = np.empty(len(scores), np.int32), totals.argmax()
    for step in range(len(scores) - 1, -1, -1):
        path[step] = at
        at = at if stayed[step, at] else leaders[step]
    return path


def runs(values: np.ndarray) -> list[tuple[int, int]]:
    """
    >>> runs(np.array([3, 3, 0, 3]))
    [(0, 2), (2, 3), (3, 4)]
    """
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [(start, end) for start, end in zip(edges, edges[1:]) if start < end]  # noqa: RUF007
