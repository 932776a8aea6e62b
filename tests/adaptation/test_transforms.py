from dataclasses import replace

import numpy as np
import pytest
import torch

from tedasr.adaptation import cmllr
from tedasr.adaptation.gender import gender_models, likeliest
from tedasr.adaptation.map import map_adapt, map_means
from tedasr.adaptation.mllr import adapt_means
from tedasr.adaptation.regression_tree import grow_regression_tree
from tedasr.adaptation.talk import Talk
from tedasr.hmm.tree import monophone_tree
from tedasr.search.posteriors import StatePosteriors
from tests.gmm.known import draw, grouped, random_gmm

DIM = 4


@pytest.fixture
def gmm(device):
    return random_gmm([2] * 40, DIM, device, spread=3)


@pytest.fixture
def target(device):
    return random_gmm([1] * 40, DIM, device, spread=3)


def talk_from(gmm, frames, distort=lambda x: x):
    x, states = draw(gmm, frames)
    return Talk(distort(x).float(), grouped(states, x.device))


def random_transform(gmm):
    return torch.eye(DIM, DIM + 1).to(gmm.means) + 0.15 * torch.randn(DIM, DIM + 1).to(gmm.means)


def undoing(transform):
    return lambda x: (x - transform[:, -1]) @ transform[:, :-1].inverse().T


def test_cmllr_recovers_each_talks_transform(target):
    truths = torch.stack([random_transform(target) for _ in range(3)])
    talks = [talk_from(target, 40_000, undoing(truth)) for truth in truths]
    torch.testing.assert_close(cmllr.estimate_transforms(target, talks), truths, atol=0.02, rtol=0)


@pytest.mark.parametrize("full", [True, False])
def test_cmllrs_objective_does_not_fall(target, full):
    transforms = torch.eye(DIM, DIM + 1).to(target.means)[None]
    own = cmllr.accumulate(target, talk_from(target, 500, undoing(random_transform(target))))
    statistics, objectives = cmllr.CmllrStatistics(*(part[None] for part in own)), []
    for _ in range(8):
        objectives.append(float(objective(transforms, statistics)))
        transforms = cmllr.update(transforms, statistics, torch.tensor([full], device=transforms.device), 1)
    assert np.diff(objectives).min() > -1e-6
    assert objectives[-1] > objectives[0] + 10


def test_less_speech_gets_a_smaller_transform_or_none(target):
    talks = [talk_from(target, frames, undoing(random_transform(target))) for frames in (1, 99, 300, 2000)]
    identity = torch.eye(DIM, DIM + 1).to(target.means)
    changed = (cmllr.estimate_transforms(target, talks) != identity).sum((1, 2))
    assert changed.tolist() == [0, 0, 2 * DIM, DIM * (DIM + 1)]


def test_a_clip_gets_the_same_transform_alone_as_beside_a_talk(target):
    clip, talk = (talk_from(target, frames, undoing(random_transform(target))) for frames in (300, 2000))
    torch.testing.assert_close(*(cmllr.estimate_transforms(target, talks)[0] for talks in ([clip], [clip, talk])))


@pytest.mark.parametrize("distort", [torch.zeros_like, lambda x: x[:, :1].expand_as(x)], ids=["silent", "singular"])
def test_degenerate_talks_give_sound_models(target, distort):
    talk = talk_from(target, 3000, distort)
    assert cmllr.estimate_transforms(target, [talk]).abs().max() < 20
    assert adapt_means(target, grow_regression_tree(target), talk.statistics(target)).means.isfinite().all()


def test_a_talk_of_silence_alone_is_left_as_it_is(target):
    x, tree = torch.randn(5000, DIM).to(target.means.device), monophone_tree(np.ones(40, np.int32))
    talk = Talk.of_speech(x, StatePosteriors.certain(np.zeros(5000, np.int32)), tree)
    assert torch.equal(cmllr.adapt_talks(target, [talk])[0].frames, x)


def test_mllr_recovers_a_transform_for_each_class(gmm):
    left = torch.arange(80, device=gmm.means.device) < 40
    gmm = replace(gmm, means=gmm.means + 30 * left[:, None] * torch.eye(DIM).to(gmm.means)[0])
    xi = torch.nn.functional.pad(gmm.means, (0, 1), value=1)
    moves = [torch.eye(DIM, DIM + 1).to(xi) + 0.02 * torch.randn(DIM, DIM + 1).to(xi) for _ in range(2)]
    truth = replace(gmm, means=torch.where(left[:, None], xi @ moves[0].T, xi @ moves[1].T))
    tree, talk = grow_regression_tree(gmm, 2), talk_from(truth, 100_000)
    assert len(set(zip(tree.leaves.tolist(), left.tolist(), strict=True))) == 2
    adapted = adapt_means(gmm, tree, talk.statistics(gmm))
    assert (adapted.means - truth.means).abs().mean() < 0.03 < (gmm.means - truth.means).abs().mean() / 5
    assert talk.statistics(adapted).log_likelihood > talk.statistics(gmm).log_likelihood


def test_mllr_shares_a_transform_where_frames_are_few_and_has_none_for_a_second_of_speech(gmm):
    tree = grow_regression_tree(gmm)
    assert len(tree.leaves.unique()) == 32
    assert torch.equal(adapt_means(gmm, tree, talk_from(gmm, 100, lambda x: x + 1).statistics(gmm)).means, gmm.means)
    means = adapt_means(gmm, tree, talk_from(gmm, 1050, lambda x: x + 1).statistics(gmm)).means
    xi = torch.nn.functional.pad(gmm.means, (0, 1), value=1)
    torch.testing.assert_close(xi @ torch.linalg.lstsq(xi, means).solution, means)
    assert (means - gmm.means).mean() > 0.7


def test_map_weighs_the_prior_as_tau_frames(device):
    prior, x = random_gmm([1, 1], DIM, device), torch.randn(30, DIM, device=device)
    means = map_means(prior, Talk(x, grouped(np.zeros(30), device)).statistics(prior), 10).means
    torch.testing.assert_close(
        means, torch.stack([(10 * prior.means[0] + x.sum(0)) / 40, prior.means[1]]), atol=1e-6, rtol=0
    )


def test_map_reaches_the_new_domain_given_enough_of_it(gmm):
    adapted = map_adapt(gmm, talk_from(gmm, 100_000, lambda x: x + 0.5).statistics, 10)
    assert (adapted.means - gmm.means - 0.5).abs().mean() < 0.05


@pytest.mark.parametrize("labels", [["female", "male"] * 4, ["female", "male"] + [None] * 6, [None] * 8])
def test_gender_models_tell_new_talks_apart(gmm, labels):
    voices = [undoing(random_transform(gmm)) for _ in range(2)]
    models = gender_models(gmm, [talk_from(gmm, 2000, voice) for voice in voices * 4], labels, 10)
    chosen = [likeliest(models, talk_from(gmm, 300, voice)) for voice in voices * 2]
    assert chosen == [0, 1, 0, 1] or (not labels[0] and chosen == [1, 0, 1, 0])


def objective(transforms, statistics):
    beta, k, g = statistics
    quadratic = (transforms[..., None, :] @ g @ transforms[..., None]).sum((-1, -2, -3))
    return beta * transforms[..., :-1].slogdet()[1] + (transforms * k).sum((-1, -2)) - quadratic / 2
