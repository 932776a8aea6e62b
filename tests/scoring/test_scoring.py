import numpy as np
import pytest
import torch

from tedasr.scoring.oracle import oracle_errors
from tedasr.scoring.tuning import tune_weights
from tedasr.scoring.wer import Errors, count_errors
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import DecodeOptions
from tedasr.search.word_lattice import to_word_lattice
from tests.search.brute_force import given, lattice_paths, make_graph, random_graph


def word_lattice(graph, scores, scale=1.0):
    (lattice,) = CpuEngine().decode(graph, given([scores]), DecodeOptions(scale, 20, 4))
    return to_word_lattice(lattice, scale, 4)


def test_errors_are_counted_by_kind():
    assert count_errors(list("abcdef"), list("xbdefg")) == Errors(6, substituted=1, deleted=1, inserted=1)
    assert count_errors([], ["a"]) + count_errors(["a", "b"], []) == Errors(2, deleted=2, inserted=1)


@pytest.mark.parametrize("seed", range(10))
def test_the_oracle_is_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    lattice, reference = word_lattice(random_graph(rng), torch.randn(7, 6)), rng.integers(1, 5, seed % 7)
    errors = (count_errors(reference.tolist(), list(path.words)) for path in lattice_paths(lattice))
    assert oracle_errors(lattice, reference) == min(e.substituted + e.deleted + e.inserted for e in errors)


def test_tuning_finds_the_only_weights_that_are_right():
    graph = make_graph([(0, 1, 0, 1, 0.0), (0, 1, 32, 2, 1.0), (1, 1, 0, 0, 9.0)], {1: 0.0})
    # "rare" wins where it sounds better by more than the weight.
    decoded = [
        (word_lattice(graph, torch.tensor([[0.0, gap]]), 0.1), [word]) for gap, word in ((13.5, "common"), (15, "rare"))
    ]
    weights, errors = tune_weights(decoded, ["", "common", "rare"], 0.1)
    assert 13.5 < weights.lm_weight < 15
    assert (weights.word_penalty, errors) == (0, Errors(2))
