"""Token passing that scores only the mixtures in its beam. In an alignment those are few."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import torch
from numba import float32, njit, uint64

from tedasr.search.graph import Graph
from tedasr.search.token_passing import Beams, Scratch, Trellis, advance
from tedasr.search.transitions import STATE_SHIFT

NEGLIGIBLE = -12.0  # below a mixture's best component


class Mixtures(NamedTuple):
    """A state's log-likelihood is log Σ exp(row · features), over its rows."""

    rows: np.ndarray  # float32 [components, n]
    first_row: np.ndarray  # int64 [states + 1]


@runtime_checkable
class MixtureModel(Protocol):
    def as_mixtures(self, frames: torch.Tensor) -> tuple[Mixtures, torch.Tensor]:
        """With the features [frames, n] that its rows multiply."""


@njit(nogil=True, cache=True)
def advance_on_demand(
    mixtures: Mixtures,
    graph: Graph,
    features: np.ndarray,
    column_of_state: np.ndarray,
    beams: Beams,
    scratch: Scratch,
    trellis: Trellis,
    frame: int,
    width: float,
    link_limit: int,
) -> tuple[int, float]:
    """As `advance`, from features in place of scores."""
    arcs, tokens, rows, first_row = graph.arcs, scratch.tokens, mixtures.rows, mixtures.first_row
    scores, scored_at = np.zeros((1, len(column_of_state)), np.float32), np.full(len(column_of_state), -1)
    densities = np.empty(np.diff(first_row).max(), np.float32)
    for row in range(len(features)):
        for source in range(trellis.token_counts[frame + row]):
            token = tokens[source]
            for index in range(uint64(token.first_arc), uint64(token.end_arc)):
                state = uint64(arcs[index].transition >> STATE_SHIFT)
                if scored_at[state] != row:
                    own = _log_likelihood(
                        rows, first_row[state], first_row[state + uint64(1)], features, row, densities
                    )
                    scored_at[state], scores[0, column_of_state[state]] = row, own
        consumed, width = advance(
            graph, scores, column_of_state, beams, scratch, trellis, frame + row, width, link_limit
        )
        if not consumed:
            return row, width
    return len(features), width


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _log_likelihood(
    rows: np.ndarray, first: int, end: int, features: np.ndarray, frame: int, room: np.ndarray
) -> float:
    best, count = float32(-np.inf), uint64(end - first)
    for component in range(count):
        density = float32(0)
        for column in range(uint64(rows.shape[1])):
            density += rows[uint64(first) + component, column] * features[uint64(frame), column]
        room[component], best = density, max(best, density)
    total = float32(0)
    for component in range(count):
        if room[component] - best > NEGLIGIBLE:
            total += np.exp(room[component] - best)
    return best + np.log(total)
