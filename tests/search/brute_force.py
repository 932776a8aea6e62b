"""Small graphs, and every path through them."""

from typing import NamedTuple

import numpy as np

from tedasr.search.acoustic import GivenScores, Scorable
from tedasr.search.graph import ARC, Graph
from tedasr.search.transitions import STATE_SHIFT


class Path(NamedTuple):
    transitions: tuple
    words: tuple
    graph_cost: float
    acoustic_cost: float

    def cost(self, scale):
        return self.graph_cost + scale * self.acoustic_cost


def given(utterances):
    return [Scorable(GivenScores(), scores) for scores in utterances]


def make_graph(arcs, finals):
    """From (source, target, transition, word, cost), and a dict of final costs."""
    states = 1 + max(max(arc[:2]) for arc in arcs)
    arcs = sorted(arcs, key=lambda arc: arc[0])
    first_arc = np.searchsorted([arc[0] for arc in arcs], np.arange(states + 1)).astype(np.int32)
    final_costs = np.array([finals.get(state, np.inf) for state in range(states)], np.float32)
    return Graph(first_arc, np.array([arc[1:] for arc in arcs], ARC), final_costs)


def random_graph(rng, states=5, tied_states=6, words=3):
    arcs = [
        (
            source,
            int(rng.integers(states)),
            int(rng.integers(tied_states)) << STATE_SHIFT | int(rng.choice([0, 1, 3, 7])),
            int(rng.integers(1, words + 1) * (rng.random() < 0.4)),
            2 * rng.random(),
        )
        for source in range(states)
        for _ in range(rng.integers(2, 4))
    ]
    return make_graph(arcs, {state: rng.random() for state in range(states) if state % 2 or rng.random() < 0.5})


def graph_paths(graph, scores):
    """Those that end in a final state or, if there are none, all of them."""
    paths = [(0, Path((), (), 0.0, 0.0))]
    for row in scores:
        paths = [
            (target, _extended(path, transition, word, cost, -float(row[transition >> STATE_SHIFT])))
            for state, path in paths
            for target, transition, word, cost in graph.arcs[
                graph.first_arc[state] : graph.first_arc[state + 1]
            ].tolist()
        ]
    return _finished(paths, graph.final_costs) or [path for _, path in paths]


def lattice_paths(lattice):
    def label(arc):
        return [int(lattice.transitions[arc])] if hasattr(lattice, "complete") else lattice.alignment(arc).tolist()

    reached, frontier = [], [(0, Path((), (), 0.0, 0.0))]
    while frontier:
        reached.append(frontier.pop())
        node, path = reached[-1]
        for arc in np.flatnonzero(lattice.sources == node):
            longer = _extended(
                path, None, int(lattice.words[arc]), lattice.graph_costs[arc], lattice.acoustic_costs[arc]
            )
            frontier.append((lattice.targets[arc], longer._replace(transitions=(*path.transitions, *label(arc)))))
    return _finished(reached, lattice.final_costs)


def _extended(path, transition, word, graph_cost, acoustic_cost):
    words = (*path.words, word) if word else path.words
    return Path(
        (*path.transitions, transition), words, path.graph_cost + graph_cost, path.acoustic_cost + acoustic_cost
    )


def _finished(paths, final_costs):
    return [
        p._replace(graph_cost=p.graph_cost + final_costs[state]) for state, p in paths if final_costs[state] < np.inf
    ]
