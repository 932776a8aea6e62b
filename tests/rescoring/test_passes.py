import math

import kaldialign
import numpy as np
import pytest
import torch

from tedasr.lm.rnn import RnnLm
from tedasr.lm.rnn_training import log_probabilities
from tedasr.rescoring import histories, passes
from tedasr.rescoring.bayes_risk import choose_words
from tedasr.rescoring.confidence import FEATURES, calibrate, confidences
from tedasr.rescoring.histories import with_histories
from tedasr.rescoring.ngram import NgramScorer
from tedasr.rescoring.passes import Lattices, Passes, Rescorer
from tedasr.rescoring.recurrent import RnnScorer
from tedasr.rescoring.tuning import Dev, PassSwitches
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import DecodeOptions
from tedasr.search.word_lattice import Weights, WordLattice, to_word_lattice
from tests.lm.texts import as_kenlm, ngrams_of
from tests.search.brute_force import given, lattice_paths, random_graph

LABELS, PLAIN = ["", "a", "b", "c"], Weights(1)


@pytest.fixture(params=range(6))
def lattice(request):
    graph = random_graph(np.random.default_rng(request.param))
    (found,) = CpuEngine().decode(graph, given([torch.randn(9, 6)]), DecodeOptions(1, 20, 5))
    return to_word_lattice(found, 1, 5)


def model(order, seed):
    rng = np.random.default_rng(seed)
    return ngrams_of([rng.choice(LABELS[1:], rng.integers(1, 6)).tolist() for _ in range(30)], order)


def costs_by_words(lattice):
    return {tuple(LABELS[word] for word in path.words): float(path.cost(1)) for path in lattice_paths(lattice)}


def of_paths(probabilities):
    """A lattice whose sentences share no arc, with a frame for each word."""
    arcs = sorted(
        (place, number, LABELS.index(word)) for number, s in enumerate(probabilities) for place, word in enumerate(s)
    )
    nodes = {(place + 1, number): node for node, (place, number, _) in enumerate(arcs, 1)}
    sources = np.array([nodes.get(arc[:2], 0) for arc in arcs], np.int32)
    finals = np.full(len(arcs) + 1, np.inf, np.float32)
    finals[[nodes[len(s), number] for number, s in enumerate(probabilities)]] = -np.log(list(probabilities.values()))
    targets, words, zeros = (
        np.arange(1, len(arcs) + 1, dtype=np.int32),
        np.array(arcs, np.int32)[:, 2].copy(),
        np.zeros(len(arcs)),
    )
    frames = np.array([0, *(arc[0] + 1 for arc in arcs)], np.int32)
    return WordLattice(
        sources, targets, words, zeros, zeros, zeros.astype(int), np.full(1, 15, np.int32), frames, finals
    )


def test_expansion_keeps_every_path_in_the_beam_and_narrows_it_when_room_runs_out(lattice, monkeypatch):
    before, after = costs_by_words(lattice), costs_by_words(with_histories(lattice, 2, PLAIN, 2))
    assert after == pytest.approx({words: before[words] for words in after})
    assert after.keys() >= {words for words, cost in before.items() if cost < min(before.values()) + 2}
    monkeypatch.setattr(histories, "ARCS_PER_FRAME", 1)
    cramped = with_histories(lattice, 3, PLAIN, 50)
    assert len(cramped.words) < 30
    assert min(before, key=before.get) in costs_by_words(cramped)


def test_rescoring_changes_each_path_by_what_kenlm_says_of_it(lattice, tmp_path):
    small, large = model(2, 0), model(4, 1)
    old, new = as_kenlm(small, tmp_path), as_kenlm(large, tmp_path)
    rescorer = Rescorer(NgramScorer(small, LABELS), NgramScorer(large, LABELS), None, PLAIN, 100)
    (rescored,) = Lattices([lattice], rescorer).after(Passes(ngram=True))
    expected = {
        words: cost + math.log(10) * (old.score(" ".join(words)) - new.score(" ".join(words)))
        for words, cost in costs_by_words(lattice).items()
    }
    assert costs_by_words(rescored) == pytest.approx(expected, abs=1e-3)


def test_with_whole_histories_the_network_scores_each_path_as_a_sentence(lattice, device, tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "RNN_HISTORY", 9)
    monkeypatch.setattr(passes, "RNN_BEAM", 100)
    monkeypatch.setattr(histories, "ARCS_PER_FRAME", 10_000)
    ngrams, network = model(2, 0), RnnLm(["<s>", "</s>", "<unk>", "c", "b", "a"], 1, 6, 16).to(device).eval()
    network.factors.copy_(torch.arange(6)[:, None])
    rescorer, old = (
        Rescorer(NgramScorer(ngrams, LABELS), None, RnnScorer(network, LABELS), PLAIN, 100),
        as_kenlm(ngrams, tmp_path),
    )
    _, rescored = Lattices([of_paths({"ab": 1}), lattice], rescorer).after(Passes(rnn_share=0.25))
    expected = costs_by_words(lattice)
    for words in expected:
        sentence = torch.tensor([0, *map(network.vocabulary.index, words), 1])[:, None]
        new = log_probabilities(network, sentence)[0].sum().item()
        expected[words] += 0.25 * (math.log(10) * old.score(" ".join(words)) - new)
    assert costs_by_words(rescored) == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize(
    ("least_risk", "words", "posteriors"), [(False, "abc", [0.7, 0.4, 0.7]), (True, "aac", [0.7, 0.6, 0.7])]
)
def test_least_risk_can_choose_a_sentence_that_no_path_has(least_risk, words, posteriors):
    lattice = of_paths({"abc": 0.4, "aab": 0.3, "cac": 0.3})
    choice = choose_words(lattice, PLAIN, least_risk)
    assert "".join(LABELS[word] for word in lattice.words[choice.arcs]) == words
    np.testing.assert_allclose(choice.posteriors, posteriors, atol=1e-4)


def test_least_risk_inserts_and_deletes():
    for sentences, best in (
        ({"ac": 0.4, "abc": 0.3, "abcc": 0.3}, "abc"),
        ({"abcab": 0.4, "acab": 0.3, "acaa": 0.3}, "acab"),
    ):
        lattice = of_paths(sentences)
        assert "".join(LABELS[word] for word in lattice.words[choose_words(lattice, PLAIN, True).arcs]) == best


def test_its_expected_errors_over_all_paths_are_no_more_than_the_best_paths(lattice):
    costs = costs_by_words(lattice)

    def risk(least_risk):
        words = [LABELS[word] for word in lattice.words[choose_words(lattice, PLAIN, least_risk).arcs]]
        errors = [sum(a != b for a, b in kaldialign.align(path, words, "")) for path in costs]
        return np.average(errors, weights=np.exp(-np.array(list(costs.values()))))

    assert risk(True) <= risk(False) + 0.02


def test_calibration_recovers_the_coefficients_that_made_the_data():
    rng = np.random.default_rng(0)
    features, truth = np.c_[np.ones(20_000), rng.normal(0, 2, (20_000, FEATURES - 1))], rng.normal(0, 0.4, FEATURES)
    right = rng.random(20_000) < confidences(features, truth)
    np.testing.assert_allclose(calibrate(features, right), truth, atol=0.05)


@pytest.mark.parametrize(("said", "kept"), [("bb", True), ("aa", False)])
def test_a_pass_is_kept_only_if_it_helps_on_dev(said, kept):
    even, fond_of_b = ngrams_of([["a", "b"], ["b", "a"]], 1), ngrams_of([["b", "b"]] * 9 + [["a"]], 2)
    rescorer = Rescorer(NgramScorer(even, LABELS), NgramScorer(fond_of_b, LABELS), None, PLAIN, 10)
    dev = Dev(Lattices([of_paths({"aa": 0.6, "bb": 0.4})], rescorer), [list(said)], LABELS, 1)
    steps = dev.tune(PassSwitches(rnn=False))
    assert [(step.name, step.kept) for step in steps] == [("first_pass", True), ("ngram", kept), ("mbr", False)]
    assert steps[2].passes.ngram == kept
