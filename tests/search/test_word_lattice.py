import numpy as np
import pytest
import torch

from tedasr.search import word_lattice
from tedasr.search.determinisation import COST_QUANTUM
from tedasr.search.engine import DecodeOptions
from tedasr.search.transitions import BETWEEN, FIRST, FIRST_STATE, FORWARD, LAST, ONLY, POSITION_SHIFT, STATE_SHIFT
from tedasr.search.word_lattice import Weights, WordSpan, to_word_lattice
from tests.search.brute_force import given, graph_paths, lattice_paths, make_graph, random_graph


@pytest.mark.parametrize("seed", range(25))
def test_each_word_sequence_has_one_path_and_it_is_its_best(engine, device, seed):
    rng = np.random.default_rng(seed)
    graph, scores, beam = random_graph(rng), rng.normal(0, 1, (8, 6)).astype(np.float32), 3.0
    (lattice,) = engine.decode(graph, given([torch.from_numpy(scores).to(device)]), DecodeOptions(1, 99, beam))
    everything = sorted(graph_paths(graph, scores), key=lambda path: -path.cost(1))
    best = {path.words: path for path in everything}
    limit = everything[-1].cost(1) + beam - 2 * COST_QUANTUM

    words = to_word_lattice(lattice, 1.0, beam)
    found = lattice_paths(words)
    assert len({path.words for path in found}) == len(found)
    assert {path[:2] for path in found} <= {path[:2] for path in everything}
    costs = {path.words: path.cost(1) for path in found}
    for sequence, path in best.items():
        if path.cost(1) < limit:
            assert costs[sequence] == pytest.approx(path.cost(1), abs=COST_QUANTUM)
    assert tuple(span.word for span in words.best_spans(Weights(1))) == everything[-1].words
    assert (np.diff(words.sources) >= 0).all()
    assert (words.sources < words.targets).all()


def two_words():
    """A loop of silence (tied state 0), word 1 (states 1 and 2, labelled on the second) and word 2 (state 3)."""
    positions, labels = [BETWEEN, FIRST, LAST, ONLY], [0, 0, 1, 2]
    loops = [
        state << STATE_SHIFT | position << POSITION_SHIFT | FIRST_STATE for state, position in enumerate(positions)
    ]
    follows = {0: [0, 1, 3], 1: [1, 3], 2: [2], 3: [0, 1, 3], 4: [0, 1, 3]}
    arcs = [(source, s + 1, loops[s] | FORWARD, labels[s], 1.0) for source, states in follows.items() for s in states]
    return make_graph(arcs + [(s + 1, s + 1, loops[s], 0, 0.0) for s in range(4)], {1: 0.0, 3: 0.0, 4: 0.0})


def decode(engine, device, states, margin):
    scores = margin * torch.eye(4, device=device)[states]
    return next(engine.decode(two_words(), given([scores]), DecodeOptions(1.0, 20, 8)))


def test_word_times_follow_the_phones_and_not_the_labels(engine, device):
    lattice = decode(engine, device, [0, 0, 1, 1, 1, 2, 2, 3, 3, 0, 0, 0, 1, 2, 0, 0], 5)
    spans = to_word_lattice(lattice, 1.0, 8).best_spans(Weights(1))
    assert spans == [WordSpan(1, 2, 7), WordSpan(2, 7, 9), WordSpan(1, 12, 14)]


def test_weights_choose_among_the_paths(engine, device):
    words = to_word_lattice(decode(engine, device, [0, 0, 3, 3, 0, 0], 2), 1.0, 8)
    assert words.best_spans(Weights(1)) == [WordSpan(2, 2, 4)]
    assert words.best_spans(Weights(1, word_penalty=3)) == []
    assert words.best_spans(Weights(4)) == []


def test_the_best_path_survives_when_the_budget_runs_out(engine, device, monkeypatch):
    lattice = decode(engine, device, [1, 2, 3, 0, 3, 1, 2] * 10, 3)
    whole = to_word_lattice(lattice, 1.0, 8)
    monkeypatch.setattr(word_lattice, "STEPS_PER_FRAME", 1)
    cut = to_word_lattice(lattice, 1.0, 8)
    assert len(cut.words) < len(whole.words)
    assert [span.word for span in cut.best_spans(Weights(1))] == [1, 2, 2, 1] * 10
