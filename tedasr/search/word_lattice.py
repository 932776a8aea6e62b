"""The time-aligned word lattice, on which weights are tuned and words are timed."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tedasr.search.determinisation import Automaton, determinise
from tedasr.search.graph import NO_WORD
from tedasr.search.lattice import Lattice
from tedasr.search.paths import best_arcs, costs_to_end
from tedasr.search.transitions import BETWEEN, positions, starts_word_or_silence

STEPS_PER_FRAME = 2000  # bounds the time and memory spent on noise, where word sequences multiply


@dataclass
class Weights:
    """A path costs: graph cost + acoustic cost / lm_weight + word_penalty × words."""

    lm_weight: float
    word_penalty: float = 0.0


class WordSpan(NamedTuple):
    word: int
    start: int  # its first frame
    end: int  # the frame after its last


@dataclass(frozen=True)
class WordLattice:
    """One path for each word sequence, which keeps that sequence's best alignment.

    An arc covers a word and the silence before it; one with no word covers the silence at the end. Node 0 is the
    start, nodes are numbered in order of time, and arcs are sorted by source.
    """

    sources: np.ndarray  # int32 [arcs]
    targets: np.ndarray  # int32 [arcs]
    words: np.ndarray  # int32 [arcs]
    graph_costs: np.ndarray  # float64 [arcs]
    acoustic_costs: np.ndarray  # float64 [arcs]
    first_transition: np.ndarray  # [arcs]: where each arc's frames begin in `transitions`
    transitions: np.ndarray  # int32
    node_frames: np.ndarray  # int32 [nodes]
    final_costs: np.ndarray  # float32 [nodes]

    def alignment(self, arc: int) -> np.ndarray:
        """The transition id of each frame under an arc."""
        length = self.node_frames[self.targets[arc]] - self.node_frames[self.sources[arc]]
        return self.transitions[self.first_transition[arc] :][:length]

    def with_arcs(self, arcs: np.ndarray) -> "WordLattice":
        names = ("sources", "targets", "words", "graph_costs", "acoustic_costs", "first_transition")
        return replace(self, **{name: getattr(self, name)[arcs] for name in names})

    def costs(self, weights: Weights) -> np.ndarray:
        return (
            self.graph_costs + self.acoustic_costs / weights.lm_weight + weights.word_penalty * (self.words != NO_WORD)
        )

    def best_arcs(self, weights: Weights) -> np.ndarray:
        """The arcs of the best path that carry words."""
        path = best_arcs(self.sources, self.targets, self.costs(weights), self.final_costs)
        return path[self.words[path] != NO_WORD]

    def span(self, arc: int) -> WordSpan:
        silent_frames = int((positions(self.alignment(arc)) == BETWEEN).sum())
        start, end = self.node_frames[self.sources[arc]], self.node_frames[self.targets[arc]]
        return WordSpan(int(self.words[arc]), int(start) + silent_frames, int(end))

    def best_spans(self, weights: Weights) -> list[WordSpan]:
        return [self.span(arc) for arc in self.best_arcs(weights)]


def to_word_lattice(lattice: Lattice, acoustic_scale: float, beam: float) -> WordLattice:
    """Every word sequence within `beam` of the best, and those that its parts combine into."""
    max_steps = STEPS_PER_FRAME * int(lattice.node_frames[-1])
    nodes, is_final, sources, targets, words, path, offsets = determinise(
        _automaton(lattice, acoustic_scale), beam + 1e-6, max_steps
    )
    path, starts = path[::-1], len(path) - offsets[1:]  # it was traced backwards

    elements = np.union1d(sources, targets)
    elements = elements[np.argsort(nodes[elements], kind="stable")]
    number = np.zeros(len(nodes), np.int32)
    number[elements] = np.arange(len(elements))
    order = np.argsort(number[sources], kind="stable")

    def summed(costs: np.ndarray) -> np.ndarray:
        return np.add.reduceat(costs[path], starts[::-1], dtype=np.float64)[::-1][order]

    return WordLattice(
        number[sources[order]],
        number[targets[order]],
        words[order].astype(np.int32),
        summed(lattice.graph_costs),
        summed(lattice.acoustic_costs),
        starts[order],
        lattice.transitions[path],
        lattice.node_frames[nodes[elements]],
        np.where(is_final[elements], lattice.final_costs[nodes[elements]], np.float32(np.inf)),
    )


def _automaton(lattice: Lattice, acoustic_scale: float) -> Automaton:
    costs = lattice.costs(acoustic_scale)
    closes_word = starts_word_or_silence(lattice.transitions) | (lattice.words != NO_WORD)
    can_close = np.isfinite(lattice.final_costs)
    can_close[lattice.sources[closes_word]] = True
    return Automaton(
        np.searchsorted(lattice.sources, np.arange(len(can_close) + 1, dtype=np.int32)),
        lattice.targets,
        lattice.words,
        costs,
        closes_word,
        can_close,
        lattice.node_frames.astype(np.int64),
        lattice.final_costs,
        costs_to_end(lattice.sources, lattice.targets, costs, lattice.final_costs),
    )
