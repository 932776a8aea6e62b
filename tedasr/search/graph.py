"""The one graph format, for training and decoding and for both engines."""

from typing import NamedTuple

import numpy as np

from tedasr.search.transitions import tied_states

ARC = np.dtype([("target", "i4"), ("transition", "i4"), ("word", "i4"), ("cost", "f4")])
NO_WORD = 0


class Graph(NamedTuple):
    """A weighted transducer from transition ids to words, in which every arc consumes a frame.

    State 0 is the start, and every state has at least one arc. Costs are negative natural logarithms.
    """

    first_arc: np.ndarray  # int32 [states + 1]: state s owns arcs[first_arc[s] : first_arc[s + 1]]
    arcs: np.ndarray  # ARC [arcs]
    final_costs: np.ndarray  # float32 [states]; infinite where a path may not end

    @property
    def num_states(self) -> int:
        return len(self.final_costs)

    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(self.num_states, dtype=np.int32), np.diff(self.first_arc))

    def highest_tied_state(self) -> int:
        return int(tied_states(self.arcs["transition"].max()))

    def tied_states(self) -> np.ndarray:
        """The tied states that the arcs use, ascending."""
        return np.flatnonzero(np.bincount(tied_states(self.arcs["transition"])))
