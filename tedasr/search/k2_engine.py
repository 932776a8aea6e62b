"""The k2 engine: batches of utterances, on CUDA or CPU. It uses only calls that k2 1.23 and 1.24 share."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import k2
import numpy as np
import torch

from tedasr.search.acoustic import Scorable
from tedasr.search.engine import AlignOptions, DecodeOptions
from tedasr.search.graph import Graph
from tedasr.search.lattice import Lattice
from tedasr.search.transitions import tied_states

BATCH_CELLS = {"cpu": 1 << 23, "cuda": 1 << 28}  # k2 indexes them in 32 bits
# Every state may end a path at this cost, so that the best partial paths remain when no other does.
PARTIAL_PATH_COST = 1000.0
ALIGNMENT_OUTPUT_BEAM = 1.0  # k2 prunes in single precision, and a beam of zero could lose the best path
MIN_ACTIVE = 30
FINAL_LABEL = -1


class _Uploaded(NamedTuple):
    graph: Graph
    columns: np.ndarray
    highest: int
    fsas: dict[torch.device, "k2.Fsa"]


class _Job(NamedTuple):
    graph: Graph
    columns: np.ndarray  # [arcs]: each arc's column of the scores
    scores: torch.Tensor  # [frames, columns]
    cells: int  # the size of the largest table that k2 needs for it


class K2Engine:
    """It keeps the last graph on the device."""

    def __init__(self) -> None:
        self._last: _Uploaded | None = None

    def decode(self, graph: Graph, utterances: Iterable[Scorable], options: DecodeOptions) -> Iterator[Lattice]:
        if not (own := self._last) or own.graph is not graph:
            own = self._last = _Uploaded(graph, tied_states(graph.arcs["transition"]), graph.highest_tied_state(), {})
        _, columns, highest, fsas = own

        def search(jobs: list[_Job]) -> "k2.Fsa":
            if any(job.scores.shape[1] <= highest for job in jobs):  # k2 would read past the scores without a word
                raise ValueError("the graph uses tied states that the acoustic model does not have")
            if (device := jobs[0].scores.device) not in fsas:
                fsas[device] = k2.create_fsa_vec([_to_fsa(graph, columns)]).to(device)
            return k2.intersect_dense_pruned(
                fsas[device],
                _dense(jobs, options.acoustic_scale),
                search_beam=options.beam,
                output_beam=options.lattice_beam,
                min_active_states=min(MIN_ACTIVE, options.max_active - 1),
                max_active_states=options.max_active,
                frame_idx_name="frame",
            )

        scored = (utterance.scores() for utterance in utterances)
        for batch in _batches(_Job(graph, columns, scores, scores.numel()) for scores in scored):
            yield from _lattices(search, batch)

    def align(
        self, graphs: Iterable[Graph], utterances: Iterable[Scorable], options: AlignOptions
    ) -> Iterator[Lattice]:
        """This search is not pruned, so it has no need of a second try."""

        def job(graph: Graph, utterance: Scorable) -> _Job:
            states, columns = np.unique(tied_states(graph.arcs["transition"]), return_inverse=True)
            return _Job(graph, columns, utterance.scores(states), len(utterance.frames) * len(graph.arcs))

        def search(jobs: list[_Job]) -> "k2.Fsa":
            fsas = k2.create_fsa_vec([_to_fsa(job.graph, job.columns) for job in jobs]).to(jobs[0].scores.device)
            dense = _dense(jobs, options.acoustic_scale)
            return k2.intersect_dense(fsas, dense, output_beam=ALIGNMENT_OUTPUT_BEAM, frame_idx_name="frame")

        for batch in _batches(job(*pair) for pair in zip(graphs, utterances, strict=True)):
            yield from (lattice.best_path(options.acoustic_scale) for lattice in _lattices(search, batch))


def _lattices(search: Callable[[list[_Job]], "k2.Fsa"], batch: list[_Job]) -> list[Lattice]:
    """k2 wants the longest first. A batch for which memory runs out is halved."""
    order = sorted(range(len(batch)), key=lambda index: -len(batch[index].scores))
    try:
        fsas = k2.connect(search([batch[index] for index in order])).to("cpu")
        return [_to_lattice(fsas[place], job) for job, place in zip(batch, np.argsort(order).tolist(), strict=True)]
    except RuntimeError as error:
        if len(batch) == 1 or "out of memory" not in str(error):
            raise
    # Only here is the error gone, and with it the memory that its frames held.
    return _lattices(search, batch[: len(batch) // 2]) + _lattices(search, batch[len(batch) // 2 :])


def _batches(jobs: Iterable[_Job]) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += job.cells
        if size >= BATCH_CELLS[job.scores.device.type]:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _to_fsa(graph: Graph, columns: np.ndarray) -> "k2.Fsa":
    """k2 has one final state. Each state's arc to it comes after its others, and each arc knows its `graph_arc`."""
    states, sources = np.arange(graph.num_states), graph.sources()
    ordinary, final = np.arange(len(sources)) + sources, graph.first_arc[1:] + states
    arcs = np.empty((len(sources) + len(states), 4), np.int32)
    scores = arcs.view(np.float32)[:, 3]
    arcs[ordinary, 0], arcs[ordinary, 1], arcs[ordinary, 2] = sources, graph.arcs["target"], columns
    arcs[final, 0], arcs[final, 1], arcs[final, 2] = states, len(states), FINAL_LABEL
    scores[ordinary], scores[final] = -graph.arcs["cost"], -np.minimum(graph.final_costs, PARTIAL_PATH_COST)
    graph_arcs = np.zeros(len(arcs), np.int32)
    graph_arcs[ordinary] = np.arange(len(sources))
    fsa = k2.Fsa(torch.from_numpy(arcs))
    fsa.graph_arc = torch.from_numpy(graph_arcs)
    return fsa


def _dense(jobs: list[_Job], scale: float) -> "k2.DenseFsaVec":
    """Each frame's best score is taken off, which keeps path scores small enough for single precision."""
    width = max(job.scores.shape[1] for job in jobs)
    rows = [scale * (job.scores - job.scores.amax(1, keepdim=True)) for job in jobs]
    packed = torch.cat([torch.nn.functional.pad(part, (0, width - part.shape[1])) for part in rows])
    lengths = torch.tensor([len(part) for part in rows])
    segments = torch.stack([torch.zeros_like(lengths), lengths.cumsum(0) - lengths, lengths], dim=1)
    return k2.DenseFsaVec(packed[None], segments.int())


def _to_lattice(fsa: "k2.Fsa", job: _Job) -> Lattice:
    if not fsa.num_arcs:
        raise ValueError("k2 found no path: the scores are not finite")
    arcs = fsa.arcs.values().numpy()
    ordinary = arcs[:, 2] != FINAL_LABEL
    sources, targets, columns = arcs[ordinary, :3].T
    frames, graph_arcs = fsa.frame.numpy()[ordinary], fsa.graph_arc.numpy()[ordinary]
    node_frames = np.zeros(fsa.shape[0] - 1, np.int32)
    node_frames[targets] = frames + 1
    by_time = np.argsort(node_frames, kind="stable")
    number = np.argsort(by_time).astype(np.int32)
    order = np.argsort(number[sources], kind="stable")
    cells = torch.from_numpy(frames.astype(np.int64) * job.scores.shape[1] + columns)[order]
    acoustic_costs = -job.scores.take(cells.to(job.scores.device)).cpu().numpy()
    ends = (number[sources[order]], number[targets[order]])
    return Lattice.over(job.graph, graph_arcs[order], *ends, acoustic_costs, node_frames[by_time])
