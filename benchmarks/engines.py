"""Both engines on the same saved scores. k2's own Python runs the search:  python -m benchmarks.engines FOLDER"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch

from tedasr.search.acoustic import GivenScores, Scorable
from tedasr.search.engine import AlignOptions, DecodeOptions
from tedasr.search.graph import Graph
from tedasr.search.selection import EngineName, choose_engine
from tedasr.search.word_lattice import Weights, to_word_lattice


def search(folder: Path, name: EngineName) -> dict[str, object]:
    task, engine = json.loads((folder / "task.json").read_text()), choose_engine(name, torch.device("cpu"))
    options, weights = DecodeOptions(**task["search"]), Weights(**task["weights"])
    saved = [np.load(folder / f"{number}.npz") for number in range(task["utterances"])]
    utterances = [Scorable(GivenScores(), torch.from_numpy(arrays["scores"])) for arrays in saved]
    graph = Graph(**np.load(folder / "graph.npz"))
    start = time.perf_counter()
    lattices = list(engine.decode(graph, utterances, options))
    seconds = time.perf_counter() - start
    words = (to_word_lattice(each, options.acoustic_scale, options.lattice_beam) for each in lattices)
    graphs = (Graph(*(arrays[field] for field in Graph._fields)) for arrays in saved)
    return {
        "seconds": seconds,
        "words": [[span.word for span in lattice.best_spans(weights)] for lattice in words],
        "alignments": [path.transitions.tolist() for path in engine.align(graphs, utterances, AlignOptions())],
    }


if __name__ == "__main__":
    json.dump({name: search(Path(sys.argv[1]), EngineName(name)) for name in ("cpu", "k2")}, sys.stdout)
