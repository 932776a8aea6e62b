"""The state-level lattice that both engines return."""

from dataclasses import dataclass, replace

import numpy as np

from tedasr.search.acoustic import Scorable
from tedasr.search.graph import NO_WORD, Graph
from tedasr.search.paths import best_arcs
from tedasr.search.transitions import tied_states


@dataclass(frozen=True)
class Lattice:
    """The paths through a graph that came near the best, an arc a frame.

    Node 0 is the start, nodes are numbered in order of time, and arcs are sorted by source.
    """

    sources: np.ndarray  # int32 [arcs]
    targets: np.ndarray  # int32 [arcs]
    transitions: np.ndarray  # int32 [arcs]
    words: np.ndarray  # int32 [arcs]
    graph_costs: np.ndarray  # float32 [arcs]
    acoustic_costs: np.ndarray  # float32 [arcs]: negative log-likelihoods, unscaled
    node_frames: np.ndarray  # int32 [nodes]: how many frames lie before each node
    final_costs: np.ndarray  # float32 [nodes]
    complete: bool  # if not, no path reached a final state, and these are the best partial paths

    @classmethod
    def over(
        cls,
        graph: Graph,
        graph_arcs: np.ndarray,
        sources: np.ndarray,
        targets: np.ndarray,
        acoustic_costs: np.ndarray,
        node_frames: np.ndarray,
    ) -> "Lattice":
        """The lattice whose arcs copy `graph_arcs`. It ends in final states if its last frame has any."""
        arcs = graph.arcs[graph_arcs]
        ending = node_frames[targets] == node_frames[-1]
        ends = graph.final_costs[arcs["target"][ending]]
        complete = bool(np.isfinite(ends).any())
        final_costs = np.full(len(node_frames), np.inf, np.float32)
        final_costs[targets[ending]] = ends if complete else 0
        transitions, words, costs = (arcs[field].copy() for field in ("transition", "word", "cost"))
        return cls(sources, targets, transitions, words, costs, acoustic_costs, node_frames, final_costs, complete)

    def costs(self, acoustic_scale: float) -> np.ndarray:
        return self.graph_costs + acoustic_scale * self.acoustic_costs.astype(np.float64)

    def rescored(self, utterance: Scorable) -> "Lattice":
        """With the acoustic costs of another model."""
        return replace(
            self, acoustic_costs=-utterance.scores_at(self.node_frames[self.sources], tied_states(self.transitions))
        )

    def best_path(self, acoustic_scale: float) -> "Lattice":
        """The lattice of the best path alone. Its `transitions` are the alignment."""
        path = best_arcs(self.sources, self.targets, self.costs(acoustic_scale), self.final_costs)
        nodes = np.arange(len(path) + 1, dtype=np.int32)
        final_costs = np.full(len(nodes), np.inf, np.float32)
        final_costs[-1] = self.final_costs[self.targets[path[-1]]]
        arcs = (self.transitions[path], self.words[path], self.graph_costs[path], self.acoustic_costs[path])
        return Lattice(nodes[:-1], nodes[1:], *arcs, nodes, final_costs, self.complete)

    def word_sequence(self) -> list[int]:
        """The words of a lattice that has one path."""
        return list(self.words[self.words != NO_WORD].tolist())
