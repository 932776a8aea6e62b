"""A graph on disk: one safetensors file, which is memory-mapped and so opens at once."""

from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
from numba import njit

from tedasr.bounds import require_offsets
from tedasr.search.graph import ARC, Graph


def save_graph(graph: Graph, path: Path) -> None:
    safetensors.numpy.save_file(graph._replace(arcs=graph.arcs.view(np.int32))._asdict(), path)


def load_graph(path: Path, words: int) -> Graph:
    # The torch loader maps the file, where the numpy one copies it.
    first_arc, arcs, final_costs = map(safetensors.torch.load_file(path).__getitem__, Graph._fields)
    graph = Graph(first_arc.numpy(), arcs.numpy().view(ARC), final_costs.numpy())
    require_offsets("graph's states", graph.first_arc, max(graph.num_states, 1), len(graph.arcs))
    if _stray_arcs(graph.arcs, graph.num_states, words):
        raise ValueError("its graph's arcs are out of range")
    return graph


@njit(nogil=True, cache=True)
def _stray_arcs(arcs: np.ndarray, states: int, words: int) -> int:
    """In one pass, since they are hundreds of megabytes."""
    stray = 0
    for arc in arcs:
        stray += (np.uint32(arc.target) >= states) | (np.uint32(arc.word) >= words) | (arc.transition < 0)
    return stray
