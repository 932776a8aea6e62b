"""Shortest paths in a lattice whose arcs are sorted by source, and lead from lower nodes to higher."""

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def costs_to_end(sources: np.ndarray, targets: np.ndarray, costs: np.ndarray, final_costs: np.ndarray) -> np.ndarray:
    """The cost of the best way to finish from each node."""
    remaining = final_costs.astype(np.float64)
    for arc in range(len(sources) - 1, -1, -1):
        remaining[sources[arc]] = min(remaining[sources[arc]], costs[arc] + remaining[targets[arc]])
    return remaining


@njit(nogil=True, cache=True)
def best_arcs(sources: np.ndarray, targets: np.ndarray, costs: np.ndarray, final_costs: np.ndarray) -> np.ndarray:
    """The arcs of the cheapest path from node 0 to an end."""
    remaining = costs_to_end(sources, targets, costs, final_costs)
    path = np.empty(len(final_costs), np.int64)
    node = length = 0
    for arc in range(len(sources)):
        if sources[arc] == node and costs[arc] + remaining[targets[arc]] == remaining[node]:
            path[length] = arc
            length += 1
            node = targets[arc]
    return path[:length]
