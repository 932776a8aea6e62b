import numpy as np
import pytest
import torch

from tedasr.features.frames import Frames
from tedasr.features.projection import Project
from tedasr.gmm.hlda import hlda, lda, with_unit_variance
from tedasr.gmm.scatter import gather_scatter
from tests.gmm.known import draw, grouped, random_gmm


def mixed(device, useful=3, nuisance=2):
    """Frames that are diagonal within each state until a random matrix mixes them, and that matrix."""
    gmm = random_gmm([1] * 30, useful, device)
    gmm.variances.copy_(torch.randn_like(gmm.variances).exp())
    x, states = draw(gmm, 60_000)
    x = torch.cat([x, 3 * torch.randn(len(x), nuisance).to(x)], dim=1)
    mixing = torch.eye(useful + nuisance).to(x) + 0.5 * torch.randn(useful + nuisance, useful + nuisance).to(x)
    return Frames.pack([(x @ mixing.T).float()]), states, mixing


def scatter_of(frames, states, device):
    return gather_scatter([(frames, grouped(states, device))], 31, 0, torch.eye(frames.dim, device=device))


def test_scatter_of_spliced_frames_is_their_covariance(device):
    frames, states, _ = mixed(device)
    spliced = torch.cat(list(frames.all_windows(1))).flatten(1).double()
    scatter = gather_scatter([(frames, grouped(states, device))] * 2, 30, 1)
    torch.testing.assert_close(scatter.total_covariance(), spliced.T.cov(correction=0), atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(scatter.sums[4], 2 * spliced[states == 4].sum(0), atol=0.05, rtol=1e-4)


def test_lda_whitens_the_states_and_puts_the_useful_directions_first(device):
    frames, states, mixing = mixed(device)
    scatter = scatter_of(frames, states, device)
    matrix = lda(scatter)
    torch.testing.assert_close(matrix @ scatter.pooled_covariance() @ matrix.T, torch.eye(5).to(matrix))
    assert (matrix @ mixing)[:3, 3:].abs().max() < 0.02


@pytest.mark.parametrize("nuisance", [2, 0], ids=["hlda", "semi-tied"])
def test_hlda_undoes_the_mixing_and_its_objective_does_not_fall(device, nuisance):
    frames, states, mixing = mixed(device, 3, nuisance)
    scatter = scatter_of(frames, states, device)
    objectives = [hlda_objective(scatter, hlda(scatter, 3, iterations), 3) for iterations in range(8)]
    assert np.diff(objectives).min() > -1e-9
    assert objectives[-1] > objectives[0] + 0.05
    rows = torch.nn.functional.normalize(hlda(scatter, 3)[:3] @ mixing).abs()
    assert sorted(rows.argmax(1).tolist()) == [0, 1, 2]
    assert rows.amax(1).min() > 0.995

    step = Project(frames.dim, 0, 3).to(device)
    step.matrix.copy_(with_unit_variance(hlda(scatter, 3)[:3], scatter))
    torch.testing.assert_close(step(frames).values.var(0), torch.ones(3, device=device), atol=1e-3, rtol=0)


@pytest.mark.parametrize("seed", range(10))  # rounding decides whether a variance falls below zero
def test_a_singular_covariance_gives_a_finite_projection(device, seed):
    torch.manual_seed(seed)
    frames, states, _ = mixed(device)
    x = 30 * frames.values
    singular = frames.with_values(torch.cat([x, x[:, :1] + x[:, 1:2], torch.zeros_like(x[:, :1])], dim=1))
    assert hlda(scatter_of(singular, states, device), 4).isfinite().all()


def hlda_objective(scatter, matrix, kept):
    """The log-likelihood of a frame, up to a constant."""
    within, total = (
        (matrix @ each @ matrix.T).diagonal(0, -2, -1).log()
        for each in (scatter.state_covariances(), scatter.total_covariance())
    )
    return float(
        matrix.slogdet()[1] - (within[:, :kept].sum(1) @ scatter.counts / scatter.counts.sum() + total[kept:].sum()) / 2
    )
