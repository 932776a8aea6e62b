from dataclasses import replace

import numpy as np
import pytest
import torch

from tedasr.gmm.model import Gmm
from tedasr.gmm.splitting import split
from tedasr.gmm.statistics import expectation
from tedasr.gmm.update import maximisation
from tests.gmm.known import densities, draw, grouped, random_gmm


def reference_scores(gmm, x):
    return torch.stack([part.logsumexp(1) for part in densities(gmm, x).split(gmm.sizes.tolist(), dim=1)], dim=1)


@pytest.mark.parametrize("differentiable", [False, True])
@pytest.mark.parametrize("frames", [1, 300])
def test_scores_are_the_mixtures_log_densities(device, differentiable, frames):
    gmm = random_gmm([1, 5, 2, 40, 3] * 7, 13, device, spread=3)
    x = (3 * torch.randn(frames, 13, device=device)).requires_grad_(differentiable)
    expected, subset = reference_scores(gmm, x.double()).float(), torch.tensor([3, 0, 34], device=device)
    torch.testing.assert_close(gmm.log_likelihoods(x), expected, atol=2e-4, rtol=1e-5)
    torch.testing.assert_close(gmm.log_likelihoods(x, subset), expected[:, subset], atol=2e-4, rtol=1e-5)
    assert gmm.log_likelihoods(x).requires_grad == differentiable


def test_statistics_are_the_posterior_weighted_moments(device):
    gmm = random_gmm([3, 1, 6, 2], 5, device)
    x, states = draw(gmm, 20_000)
    states[::7], states[states == 1] = -1, -1
    own = gmm.states == torch.from_numpy(states).to(device)[:, None]
    joint = densities(gmm, x).exp() * own
    posteriors = joint / joint.sum(1, keepdim=True).clamp(min=1e-300)
    statistics = expectation(gmm, x, grouped(states, device))
    torch.testing.assert_close(statistics.moments, posteriors.T @ torch.cat([x[:, :1] ** 0, x, x**2], dim=1))
    torch.testing.assert_close(statistics.log_likelihood, joint.sum(1)[states >= 0].log().sum())


def test_likelihood_does_not_fall_and_the_true_model_is_found(device):
    truth = random_gmm([2, 2, 2], 3, device, spread=3)
    x, states = draw(truth, 30_000)
    blocks, gmm, likelihoods = grouped(states, device), Gmm.flat(3, x), []
    gmm = split(maximisation(gmm, expectation(gmm, x, blocks)), np.bincount(states), 6)
    for _ in range(60):
        statistics = expectation(gmm, x, blocks)
        likelihoods.append(float(statistics.log_likelihood))
        gmm = maximisation(gmm, statistics)
    assert np.diff(likelihoods).min() > -1e-6
    assert likelihoods[-1] > float(expectation(truth, x, blocks).log_likelihood)
    assert torch.cdist(truth.means, gmm.means).amin(1).max() < 0.1


def test_gradients_pass_through_an_e_step_and_an_m_step(device):
    gmm = random_gmm([2, 1], 2, device)
    x, states = draw(gmm, 24)
    blocks = grouped(states, device)

    def em_step(frames, log_weights, means, variances):
        start = Gmm(log_weights, means, variances, gmm.first_gaussian)
        statistics = expectation(start, frames, blocks)
        new = maximisation(start, statistics, min_frames=0.1)
        return new.log_weights, new.means, new.variances, statistics.log_likelihood, new.log_likelihoods(frames)

    inputs = [tensor.clone().requires_grad_() for tensor in (x, gmm.log_weights, gmm.means, gmm.variances)]
    assert torch.autograd.gradcheck(em_step, inputs, nondet_tol=1e-10)


def test_unseen_states_and_constant_frames_leave_a_sound_model(device):
    gmm = random_gmm([2, 2, 1], 3, device)
    x = torch.cat([torch.ones(50, 3), torch.randn(50, 3)]).to(device)
    new = maximisation(gmm, expectation(gmm, x, grouped(np.repeat([2, 0], 50), device)))
    assert new.log_likelihoods(x).isfinite().all()
    assert new.variances.min() > 1e-3
    torch.testing.assert_close(new.means[2:4], gmm.means[2:4])
    torch.testing.assert_close(new.sum_by_state(new.log_weights.exp()), torch.ones(3).to(new.means))


def test_splitting_keeps_weights_and_means_and_follows_the_frames(device):
    gmm = random_gmm([4, 4, 4], 2, device)
    grown = split(gmm, np.array([30, 2_000, 200_000]), 18)
    assert list(grown.sizes) == [4, 6, 8]
    for of in (lambda g: g.log_weights.exp(), lambda g: g.log_weights.exp()[:, None] * g.means):
        torch.testing.assert_close(grown.sum_by_state(of(grown)), gmm.sum_by_state(of(gmm)))
    assert len(grown.means.unique(dim=0)) == 18


def test_a_common_state_does_not_take_the_gaussians_that_rare_ones_cannot_afford(device):
    gmm, frames = random_gmm([1] * 91, 2, device), np.array([20] * 90 + [200_000])
    for _ in range(12):
        gmm = split(gmm, frames, 1010)
    assert list(gmm.sizes[:90]) == [1] * 90
    assert gmm.sizes[90] == pytest.approx(2 * 101, abs=1)  # its share is 10 of 100


def test_a_single_pass_carries_every_gaussian_to_other_frames(device):
    gmm = random_gmm([2, 3], 3, device)
    x, states = draw(gmm, 5000)
    own, moved = (maximisation(gmm, expectation(gmm, x, grouped(states, device), seen)) for seen in (None, 2 * x + 1))
    torch.testing.assert_close(
        (moved.means, moved.variances), (2 * own.means + 1, 4 * own.variances), atol=1e-3, rtol=0
    )


@pytest.mark.skipif(not torch.ops.mkldnn._is_mkldnn_bf16_supported(), reason="this CPU cannot multiply in bfloat16")
def test_rounded_scores_are_near_the_exact_ones():
    gmm = random_gmm([3, 1, 5], 40, torch.device("cpu"), spread=1)
    x = draw(gmm, 100)[0].float()
    torch.testing.assert_close(
        replace(gmm, rounded=True).log_likelihoods(x), gmm.log_likelihoods(x), atol=0.3, rtol=0.01
    )
