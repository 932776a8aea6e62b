"""Splitting a lattice's nodes by the words before them, so that an n-gram model can score its arcs."""

from dataclasses import replace

import numpy as np
from numba import int64, njit

from tedasr.search.graph import NO_WORD
from tedasr.search.paths import costs_to_end
from tedasr.search.word_lattice import Weights, WordLattice

ARCS_PER_FRAME = 100  # on noise, histories multiply; past this, the beam narrows


def with_histories(lattice: WordLattice, length: int, weights: Weights, beam: float) -> WordLattice:
    """Every path within `beam` of the best, such that all paths into a node end in the same `length` words."""
    costs = lattice.costs(weights)
    remaining = costs_to_end(lattice.sources, lattice.targets, costs, lattice.final_costs)
    first_arc = np.searchsorted(lattice.sources, np.arange(len(remaining) + 1))
    room = ARCS_PER_FRAME * (int(lattice.node_frames[-1]) + 1)
    while not len(
        (found := _expand(first_arc, lattice.targets, lattice.words, costs, remaining, length, beam, room))[0]
    ):
        beam, room = 0.7 * beam, room + room // 8
    arcs, sources, targets, nodes = found
    return replace(
        lattice.with_arcs(arcs),
        sources=sources,
        targets=targets,
        node_frames=lattice.node_frames[nodes],
        final_costs=lattice.final_costs[nodes],
    )


@njit(nogil=True, cache=True)
def _expand(
    first_arc: np.ndarray,
    targets: np.ndarray,
    words: np.ndarray,
    costs: np.ndarray,
    remaining: np.ndarray,
    length: int,
    beam: float,
    room: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each new arc's old arc, source and target, and each new node's old node; no arcs if they outgrow `room`."""
    limit = remaining[0] + beam + 1e-6
    arcs, sources, ends = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    histories, so_far = np.empty((room + 1, length), np.int32), np.empty(room + 1)
    numbers, nodes = np.empty(room + 1, np.int32), np.empty(room + 1, np.int32)
    latest_copy, earlier_copy = np.full(len(remaining), -1), np.empty(room + 1, np.int64)
    histories[0], so_far[0], latest_copy[0], earlier_copy[0] = NO_WORD, 0, 0, -1
    copy_of_key, copies, numbered, count = {int64(0): int64(0)}, 1, 0, 0
    for node in range(len(remaining)):
        copy = latest_copy[node]
        while copy >= 0:
            numbers[copy], nodes[numbered] = numbered, node
            for arc in range(first_arc[node], first_arc[node + 1]):
                target, cost = targets[arc], so_far[copy] + costs[arc]
                if cost + remaining[target] > limit:
                    continue
                if count == room:
                    return arcs[:0], sources, ends, nodes
                key, moves = int64(target), int64(words[arc] != NO_WORD)
                for place in range(length):
                    word = histories[copy, place + moves] if place + moves < length else words[arc]
                    histories[copies, place] = word
                    key = (key * 0x2545F4914F6CDD1D ^ word) * 0x2545F4914F6CDD1D
                    key ^= key >> 29
                reached = copy_of_key.setdefault(key, copies)
                if reached == copies:
                    so_far[copies], earlier_copy[copies], latest_copy[target] = cost, latest_copy[target], copies
                    copies += 1
                so_far[reached] = min(so_far[reached], cost)
                arcs[count], sources[count], ends[count] = arc, numbered, reached
                count += 1
            numbered, copy = numbered + 1, earlier_copy[copy]
    return arcs[:count].copy(), sources[:count].copy(), numbers[ends[:count]], nodes[:numbered].copy()
