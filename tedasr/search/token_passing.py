"""The CPU engine's inner loop: a frame of Viterbi beam search in four passes over flat arrays.

Whether an arc survives is a coin toss to the branch predictor. So each pass writes every result, and moves its
cursor on only for those that it keeps. Indices are unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, njit, uint64

from tedasr.search.graph import Graph
from tedasr.search.prefetch import prefetch
from tedasr.search.transitions import STATE_SHIFT

# A state in the beam, with its cost above the frame's best.
TOKEN = np.dtype([("state", "u4"), ("cost", "f4"), ("first_arc", "u4"), ("end_arc", "u4")])
# An arc taken from a token. Its target is a state until `_merge` makes it the index of an arrival.
CANDIDATE = np.dtype([("source", "u4"), ("target", "u4"), ("arc", "u4"), ("cost", "f4"), ("score", "f4")])
# A state that candidates reached, and the token that it becomes.
ARRIVAL = np.dtype([("state", "u4"), ("cost", "f4"), ("token", "u4")])
# A candidate kept for the lattice. Its ends count tokens within their frames; `slack` is its cost above its target's.
LINK = np.dtype([("source", "u4"), ("target", "u4"), ("arc", "u4"), ("slack", "f4"), ("score", "f4")])

VACANT = np.uint32(0xFFFFFFFF)
HISTOGRAM_BINS = 256
PREFETCH_AHEAD = 12
BEAM_MARGIN = 0.5  # how much wider than the last frame's effective beam the next is first searched


class Scratch(NamedTuple):
    """Room for one frame. It is sized for a whole graph, but only the pages in use take memory."""

    tokens: np.ndarray  # TOKEN [states]
    candidates: np.ndarray  # CANDIDATE [arcs + 1]
    arrivals: np.ndarray  # ARRIVAL [states + 1]
    arrival_of_state: np.ndarray  # uint32 [states]; all VACANT between frames
    histogram: np.ndarray  # int32 [HISTOGRAM_BINS + 1]

    @classmethod
    def sized(cls, states: int, arcs: int) -> "Scratch":
        return cls(
            np.empty(states + 1, TOKEN),
            np.empty(arcs + 1, CANDIDATE),
            np.empty(states + 1, ARRIVAL),
            np.full(states, VACANT),
            np.empty(HISTOGRAM_BINS + 1, np.int32),
        )


class Trellis(NamedTuple):
    """The links of every frame so far."""

    links: np.ndarray  # LINK [capacity]
    first_link: np.ndarray  # int64 [frames + 1]
    token_counts: np.ndarray  # int64 [frames + 1]: the tokens before each frame, and after the last


class Beams(NamedTuple):
    acoustic_scale: float
    beam: float
    lattice_beam: float
    max_active: int


@njit(nogil=True, cache=True)
def advance(
    graph: Graph,
    scores: np.ndarray,
    column_of_state: np.ndarray,
    beams: Beams,
    scratch: Scratch,
    trellis: Trellis,
    frame: int,
    width: float,
    link_limit: int,
) -> tuple[int, float]:
    """Consume rows of `scores` from `frame` on, until they end, the links pass their limit or the beam is empty.

    `width` is the beam in force. Returns the rows consumed and the new width.
    """
    first_arc, arcs, _ = graph
    tokens, candidates, arrivals, arrival_of_state, histogram = scratch
    links, first_link, token_counts = trellis
    scale, lattice_beam = float32(beams.acoustic_scale), float32(beams.lattice_beam)
    for row in range(len(scores)):
        now = frame + row
        if first_link[now] > link_limit or token_counts[now] == 0:
            return row, width
        taken, best = _expand(
            arcs, scores[row], column_of_state, scale, float32(width), tokens, token_counts[now], candidates
        )
        arrived = _merge(candidates, taken, arrivals, arrival_of_state)
        if arrived > beams.max_active:
            width = _width_that_holds(beams.max_active, arrivals, arrived, best, width, histogram)
        cutoff = float32(best + width)
        token_counts[now + 1] = _select(first_arc, arrivals, arrived, best, cutoff, arrival_of_state, tokens)
        first_link[now + 1] = _link(candidates, taken, arrivals, cutoff, lattice_beam, links, first_link[now])
        width = min(beams.beam, width + BEAM_MARGIN)
    return len(scores), width


@njit(inline="always")
def _expand(
    arcs: np.ndarray,
    scores: np.ndarray,
    column_of_state: np.ndarray,
    scale: float,
    width: float,
    tokens: np.ndarray,
    count: int,
    candidates: np.ndarray,
) -> tuple[int, float]:
    """Take every token's arcs. Returns how many came within `width` of the best, and the best's cost."""
    best = float32(np.inf)
    taken = uint64(0)
    for source in range(uint64(count)):
        prefetch(arcs, tokens[min(source + uint64(PREFETCH_AHEAD), uint64(count - 1))].first_arc)
        token = tokens[source]
        so_far = token.cost
        for index in range(uint64(token.first_arc), uint64(token.end_arc)):
            arc = arcs[index]
            score = scores[column_of_state[uint64(arc.transition >> STATE_SHIFT)]]
            cost = so_far + arc.cost - scale * score
            candidate = candidates[taken]
            candidate.source, candidate.target, candidate.arc = source, arc.target, index
            candidate.cost, candidate.score = cost, score
            best = cost if cost < best else best
            taken += uint64(cost < best + width)
    return taken, best


@njit(inline="always")
def _merge(candidates: np.ndarray, taken: int, arrivals: np.ndarray, arrival_of_state: np.ndarray) -> int:
    """Give each state that was reached one arrival, with its best cost. Returns their number."""
    arrived = uint64(0)
    for index in range(taken):
        prefetch(arrival_of_state, candidates[min(index + uint64(2 * PREFETCH_AHEAD), taken)].target)
        candidate = candidates[index]
        state = candidate.target
        arrivals[arrived].cost = np.inf
        slot = min(uint64(arrival_of_state[state]), arrived)
        arrived += uint64(slot == arrived)
        arrival_of_state[state] = candidate.target = slot
        arrival = arrivals[slot]
        arrival.state = state
        arrival.cost = candidate.cost if candidate.cost < arrival.cost else arrival.cost
    return arrived


@njit(inline="always")
def _width_that_holds(
    limit: int, arrivals: np.ndarray, arrived: int, best: float, width: float, histogram: np.ndarray
) -> float:
    """Histogram pruning: the beam that keeps about `limit` arrivals."""
    histogram.fill(0)
    bins_per_cost = float32(HISTOGRAM_BINS / width)
    for index in range(arrived):
        histogram[min(uint64((arrivals[index].cost - best) * bins_per_cost), uint64(HISTOGRAM_BINS))] += 1
    held = 0
    for edge in range(HISTOGRAM_BINS):
        held += histogram[edge]
        if held >= limit:
            return (edge + 1) / bins_per_cost
    return width


@njit(inline="always")
def _select(
    first_arc: np.ndarray,
    arrivals: np.ndarray,
    arrived: int,
    best: float,
    cutoff: float,
    arrival_of_state: np.ndarray,
    tokens: np.ndarray,
) -> int:
    """Make the next tokens of the arrivals under the cutoff. Returns their number."""
    count = uint64(0)
    for index in range(arrived):
        arrival = arrivals[index]
        arrival_of_state[arrival.state] = VACANT
        arrival.token = count
        token = tokens[count]
        token.state, token.cost = arrival.state, arrival.cost - best
        count += uint64(arrival.cost <= cutoff)
    for index in range(count):
        token = tokens[index]
        token.first_arc, token.end_arc = first_arc[token.state], first_arc[uint64(token.state) + uint64(1)]
    return count


@njit(inline="always")
def _link(
    candidates: np.ndarray,
    taken: int,
    arrivals: np.ndarray,
    cutoff: float,
    lattice_beam: float,
    links: np.ndarray,
    start: int,
) -> int:
    """Append the candidates that lead to a token, and come near its cost. Returns the new end of `links`."""
    end = uint64(start)
    for index in range(taken):
        candidate = candidates[index]
        arrival = arrivals[candidate.target]
        slack = candidate.cost - arrival.cost
        link = links[end]
        link.source, link.target, link.arc = candidate.source, arrival.token, candidate.arc
        link.slack, link.score = slack, candidate.score
        end += uint64((arrival.cost <= cutoff) & (slack <= lattice_beam))
    return end
