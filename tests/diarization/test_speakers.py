import itertools

import numpy as np
import pytest

from tedasr.diarization.bic import changes, delta_bic, moments
from tedasr.diarization.speakers import find_speakers
from tedasr.diarization.viterbi import best_classes


def voices(turns, seed=0):
    """Steps of five frames. Each speaker has a full-covariance Gaussian."""
    rng = np.random.default_rng(seed)
    shapes, means = np.eye(20) + 0.15 * rng.normal(size=(9, 20, 20)), 0.5 * rng.normal(size=(9, 20))
    cepstra = [rng.normal(size=(steps, 5, 20)) @ shapes[who] + means[who] for who, steps in turns]
    return np.concatenate(cepstra).astype(np.float32), np.repeat(*zip(*turns))


def test_delta_bic_is_the_likelihood_ratio_less_the_penalty():
    one, other = 30 * np.random.default_rng(0).normal(size=(2, 200, 3))
    other += 20
    logs = [len(x) / 2 * np.linalg.slogdet(np.cov(x.T, bias=True))[1] for x in (np.r_[one, other], one, other)]
    expected = logs[0] - logs[1] - logs[2] - 2 * (3 + 6) / 2 * np.log(400)
    assert delta_bic(moments(one), moments(other), 2) == pytest.approx(expected, abs=0.01)


def test_changes_are_found_where_they_are():
    cepstra, _ = voices([(0, 300), (1, 200), (0, 400)])
    assert changes(moments(cepstra[..., :13].reshape(-1, 25, 13))) == [0, 60, 100]


@pytest.mark.parametrize(
    "turns",
    [[(0, 1)], [(0, 3000)], [(0, 400), (1, 130), (2, 333), (0, 90), (1, 500)], [(0, 9000), (1, 8000), (0, 9000)]],
)
def test_speakers_are_told_apart_and_known_again(turns):
    cepstra, truth = voices(turns)
    found = find_speakers(cepstra, np.zeros(len(truth), bool))
    assert found.max() == truth.max()
    assert sum(np.bincount(truth[found == each]).max() for each in range(found.max() + 1)) >= 0.995 * len(truth)


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores, costs = rng.normal(size=(7, 3)), rng.uniform(0, 1.5, 7)
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    totals = scores[np.arange(7), paths].sum(1) - (np.diff(paths) != 0) @ costs[1:]
    assert best_classes(scores, costs).tolist() == paths[totals.argmax()].tolist()
