"""The CPU engine: an utterance a thread, scored a chunk at a time on whichever device holds the model."""

import threading
import weakref
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import torch

from tedasr.search.acoustic import WHOLE_CHUNK, Scorable, fetched
from tedasr.search.engine import AlignOptions, DecodeOptions
from tedasr.search.graph import Graph
from tedasr.search.lattice import Lattice
from tedasr.search.on_demand import MixtureModel, Mixtures, advance_on_demand
from tedasr.search.token_passing import LINK, Beams, Scratch, Trellis, advance
from tedasr.search.trellis_pruning import number_nodes, prune
from tedasr.threads import thread_map

DECODE_CHUNK = 256
LINKS_BETWEEN_PRUNINGS = 1 << 20


class CpuEngine:
    """It keeps its buffers, and what it learnt of the last graph, so that a short clip costs little."""

    def __init__(self) -> None:
        self._searcher = _Searcher()
        self._last: tuple[weakref.ref[np.ndarray], np.ndarray] | None = None

    def decode(self, graph: Graph, utterances: Iterable[Scorable], options: DecodeOptions) -> Iterator[Lattice]:
        beams = Beams(
            float(options.acoustic_scale), float(options.beam), float(options.lattice_beam), options.max_active
        )
        if not (last := self._last) or last[0]() is not graph.arcs:
            last = self._last = weakref.ref(graph.arcs), np.arange(graph.highest_tied_state() + 1, dtype=np.uint32)
        searcher, columns = self._searcher, last[1]

        def decode_one(utterance: Scorable) -> Lattice:
            chunks = utterance.chunks(utterance.chunk_size(DECODE_CHUNK))
            return searcher.search(graph, chunks, columns, len(utterance.frames), beams)

        return thread_map(decode_one, utterances)

    def align(
        self, graphs: Iterable[Graph], utterances: Iterable[Scorable], options: AlignOptions
    ) -> Iterator[Lattice]:
        searcher = self._searcher

        def align_one(pair: tuple[Graph, Scorable]) -> Lattice:
            graph, utterance = pair
            states = graph.tied_states()
            columns = np.zeros(states[-1] + 1, np.uint32)
            columns[states] = np.arange(len(states))
            mixtures, features = None, utterance.frames
            if features.is_cpu and isinstance(utterance.model, MixtureModel):
                mixtures, features = utterance.model.as_mixtures(features)
            for beam in (options.beam, options.retry_beam):
                beams = Beams(float(options.acoustic_scale), float(beam), 0.0, graph.num_states)
                chunks = [features] if mixtures else utterance.chunks(WHOLE_CHUNK, states)
                lattice = searcher.search(graph, chunks, columns, len(features), beams, mixtures)
                if lattice.complete:
                    break
            return lattice.best_path(options.acoustic_scale)

        return thread_map(align_one, zip(graphs, utterances, strict=True))


class _Searcher(threading.local):
    """A thread's buffers, kept from one utterance to the next because fresh pages cost more than a short search."""

    def __init__(self) -> None:
        self.scratch = Scratch.sized(0, 0)
        self.links = np.empty(0, LINK)

    def search(
        self,
        graph: Graph,
        chunks: Iterable[torch.Tensor],
        columns: np.ndarray,
        length: int,
        beams: Beams,
        mixtures: Mixtures | None = None,
    ) -> Lattice:
        """The `chunks` are scores, or the features of `mixtures`."""
        step = partial(advance_on_demand, mixtures) if mixtures else advance
        if graph.num_states > len(self.scratch.arrival_of_state) or len(graph.arcs) >= len(self.scratch.candidates):
            self.scratch = Scratch.sized(graph.num_states, len(graph.arcs))
        self.scratch.tokens[0] = (0, 0.0, graph.first_arc[0], graph.first_arc[1])
        trellis = Trellis(self.links, np.zeros(length + 1, np.int64), np.ones(length + 1, np.int64))
        trellis, limit = self._make_room(trellis, 0, graph)
        frame, width = 0, beams.beam
        for chunk in chunks:
            scores = fetched(chunk)
            if len(mixtures.first_row) <= len(columns) if mixtures else scores.shape[1] <= columns[-1]:
                raise ValueError("the graph uses tied states that the acoustic model does not have")
            while len(scores):
                rows, width = step(graph, scores, columns, beams, self.scratch, trellis, frame, width, limit)
                frame, scores = frame + rows, scores[rows:]
                if not trellis.token_counts[frame]:
                    raise ValueError(f"no arc can take frame {frame - 1}: its scores are not finite")
                if len(scores):
                    prune(trellis, frame, np.zeros(trellis.token_counts[frame], np.float32), beams.lattice_beam)
                    trellis, limit = self._make_room(trellis, frame, graph)
        return self._finish(graph, trellis, length, beams.lattice_beam)

    def _make_room(self, trellis: Trellis, frame: int, graph: Graph) -> tuple[Trellis, int]:
        """The next limit on links, and a trellis that holds that many and one frame more."""
        used = int(trellis.first_link[frame])
        limit = max(2 * used, used + LINKS_BETWEEN_PRUNINGS)
        if len(self.links) <= limit + len(graph.arcs):
            self.links = np.empty(2 * limit + len(graph.arcs) + 1, LINK)
            self.links[:used] = trellis.links[:used]
        return trellis._replace(links=self.links), limit

    def _finish(self, graph: Graph, trellis: Trellis, length: int, lattice_beam: float) -> Lattice:
        tokens = self.scratch.tokens[: trellis.token_counts[length]]
        ends = tokens["cost"] + graph.final_costs[tokens["state"]]
        if np.isinf(ends.min()):
            ends = tokens["cost"]
        prune(trellis, length, ends - ends.min(), lattice_beam)
        sources, targets, node_frames = number_nodes(trellis, length)
        links = trellis.links[: len(sources)]
        return Lattice.over(graph, links["arc"], sources, targets, -links["score"], node_frames)
