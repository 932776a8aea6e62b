"""A graph on disk: one safetensors file, which is memory-mapped and so opens at once."""

from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch

from tedasr.search.graph import ARC, Graph


def save_graph(graph: Graph, path: Path) -> None:
    safetensors.numpy.save_file(graph._replace(arcs=graph.arcs.view(np.int32))._asdict(), path)


def load_graph(path: Path) -> Graph:
    # The torch loader maps the file, where the numpy one copies it.
    graph = Graph(**{name: tensor.numpy() for name, tensor in safetensors.torch.load_file(path).items()})
    return graph._replace(arcs=graph.arcs.view(ARC))
