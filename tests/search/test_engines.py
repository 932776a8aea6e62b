import numpy as np
import pytest
import torch

from tedasr.search import cpu_engine
from tedasr.search.acoustic import Scorable
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import AlignOptions, DecodeOptions
from tedasr.search.selection import agrees_with_cpu_engine
from tedasr.search.transitions import STATE_SHIFT
from tests.search.brute_force import given, graph_paths, lattice_paths, make_graph, random_graph

SCALE = 0.5


def random_scores(rng, frames, device, states=6):
    return torch.from_numpy(rng.normal(-40, 3, (frames, states)).astype(np.float32)).to(device)


def chain(length):
    """State i scores with column i - 1, and only the last is final."""
    arcs = [(i, i + 1, i << STATE_SHIFT | 1, i + 1, 0.0) for i in range(length)]
    return make_graph(arcs + [(i + 1, i + 1, i << STATE_SHIFT, 0, 0.0) for i in range(length)], {length: 0.0})


@pytest.mark.parametrize("seed", range(12))
def test_a_lattice_holds_the_paths_within_its_beam_and_only_their_arcs(engine, device, seed):
    rng = np.random.default_rng(seed)
    graph, beam = random_graph(rng), 2.5
    utterances = [random_scores(rng, frames, device) for frames in (4, 7, 1, 6)]
    lattices = engine.decode(graph, given(utterances), DecodeOptions(SCALE, 100, beam, 1000))
    for scores, lattice in zip(utterances, lattices, strict=True):
        everything = sorted(graph_paths(graph, scores.cpu().numpy()), key=lambda path: path.cost(SCALE))
        limit = everything[0].cost(SCALE) + beam
        found = sorted(lattice_paths(lattice), key=lambda path: path.cost(SCALE))
        wanted = [path for path in everything if path.cost(SCALE) < limit - 1e-3]
        for path, expected in zip(found, wanted, strict=False):
            assert path.cost(SCALE) == pytest.approx(expected.cost(SCALE), abs=1e-3)
        assert {path[:2] for path in wanted} <= {path[:2] for path in found} <= {path[:2] for path in everything}
        near = {step for path in everything if path.cost(SCALE) < limit + 1e-3 for step in enumerate(path.transitions)}
        assert {step for path in found for step in enumerate(path.transitions)} <= near
        assert found[0][2:] == pytest.approx(everything[0][2:], abs=1e-3)
        assert (np.diff(lattice.sources) >= 0).all()
        assert (lattice.node_frames[lattice.targets] == lattice.node_frames[lattice.sources] + 1).all()


def test_each_utterance_is_aligned_to_its_own_graph(engine, device):
    rng = np.random.default_rng(0)
    graphs = [random_graph(rng, tied_states=rng.integers(2, 7)) for _ in range(20)]
    utterances = [random_scores(rng, rng.integers(1, 8), device) for _ in graphs]
    paths = engine.align(graphs, given(utterances), AlignOptions(SCALE, 100, 200))
    for graph, scores, path in zip(graphs, utterances, paths, strict=True):
        best = min(graph_paths(graph, scores.cpu().numpy()), key=lambda path: path.cost(SCALE))
        assert tuple(path.transitions) == best.transitions
        assert tuple(path.word_sequence()) == best.words


def test_the_best_partial_path_is_returned_when_no_final_state_is_in_reach(engine, device):
    scores = torch.tensor([[0.0, -9, -9, -9, -9], [-9, 0, -9, -9, -9], [-9, 0, -9, -9, -9]], device=device)
    (decoded,) = engine.decode(chain(5), given([scores]), DecodeOptions(1.0))
    (aligned,) = engine.align([chain(5)], given([scores]), AlignOptions())
    for lattice in (decoded.best_path(1.0), aligned):
        assert not lattice.complete
        assert lattice.word_sequence() == [1, 2]
        assert len(lattice.transitions) == 3


def test_an_alignment_that_the_first_beam_loses_is_found(engine, device):
    scores = torch.tensor([[0.0, -8, -8]] * 6, device=device)
    (path,) = engine.align([chain(3)], given([scores]), AlignOptions(1.0, 5, 40))
    assert path.complete
    assert list(path.transitions >> STATE_SHIFT) == [0, 0, 0, 0, 1, 2]


def test_a_graph_with_more_tied_states_than_the_model_is_refused(engine, device):
    with pytest.raises(ValueError, match="tied states"):
        list(engine.decode(chain(5), given([torch.zeros(9, 3, device=device)]), DecodeOptions()))


def test_the_engines_agree_on_a_long_utterance(engine, device):
    rng = np.random.default_rng(1)
    graph, scores = random_graph(rng, states=200, tied_states=50), random_scores(rng, 700, device, 50)
    costs = np.full(graph.num_states, np.inf)
    costs[0] = 0
    for row in scores.cpu().numpy().astype(float):
        totals = costs[graph.sources()] + graph.arcs["cost"] - SCALE * row[graph.arcs["transition"] >> STATE_SHIFT]
        costs = np.full(graph.num_states, np.inf)
        np.minimum.at(costs, graph.arcs["target"], totals)
    (lattice,) = engine.decode(graph, given([scores]), DecodeOptions(SCALE, 30, 3, 1000))
    best = lattice.best_path(SCALE)
    assert best.costs(SCALE).sum() + best.final_costs[-1] == pytest.approx((costs + graph.final_costs).min(), abs=0.01)
    assert agrees_with_cpu_engine(engine, device)


def test_pruning_on_the_way_leaves_the_lattice_as_it_was(monkeypatch):
    rng = np.random.default_rng(2)
    graph, scores = random_graph(rng, states=60), random_scores(rng, 600, "cpu")
    (once,) = CpuEngine().decode(graph, given([scores]), DecodeOptions(SCALE, 12, 4))
    monkeypatch.setattr(cpu_engine, "LINKS_BETWEEN_PRUNINGS", 50)
    (often,) = CpuEngine().decode(graph, given([scores]), DecodeOptions(SCALE, 12, 4))
    for name, array in vars(once).items():
        np.testing.assert_array_equal(getattr(often, name), array)


def test_max_active_keeps_the_best_states():
    graph = make_graph([(s, t, 0, t, 0.1 * t) for s in range(51) for t in range(1, 51)], dict.fromkeys(range(51), 0.0))
    (lattice,) = CpuEngine().decode(graph, given([torch.zeros(3, 1)]), DecodeOptions(1.0, 10, 10, 7))
    assert set(lattice.words) == set(range(1, 8))


def test_scores_that_are_not_numbers_are_an_error():
    with pytest.raises(ValueError, match="not finite"):
        list(CpuEngine().decode(chain(2), given([torch.full((4, 2), np.nan)]), DecodeOptions()))


def test_chunks_see_their_neighbours_and_repeat_the_ends(device):
    class Sum:
        context = 1

        def log_likelihoods(self, window, states=None):
            return window[:-2] + window[1:-1] + window[2:]

    chunks = Scorable(Sum(), torch.arange(5.0, device=device)[:, None]).chunks(2)
    assert torch.cat(list(chunks)).flatten().tolist() == [1, 3, 6, 9, 11]


def test_a_k2_batch_that_runs_out_of_memory_is_split(monkeypatch):
    k2 = pytest.importorskip("k2")
    from tedasr.search.k2_engine import K2Engine

    search, sizes = k2.intersect_dense_pruned, []

    def in_little_memory(graph, scores, **options):
        sizes.append(scores.dim0())
        if scores.dim0() > 2:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return search(graph, scores, **options)

    monkeypatch.setattr(k2, "intersect_dense_pruned", in_little_memory)
    rng = np.random.default_rng(0)
    graph, utterances = random_graph(rng), [random_scores(rng, frames, "cpu") for frames in (4, 7, 2, 6, 5)]
    found, expected = (
        [
            each.best_path(SCALE).word_sequence()
            for each in engine.decode(graph, given(utterances), DecodeOptions(SCALE))
        ]
        for engine in (K2Engine(), CpuEngine())
    )
    assert sizes == [5, 2, 3, 1, 2]
    assert found == expected
