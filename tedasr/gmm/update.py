"""The M-step, in closed form. Autograd passes through it."""

import torch

from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics

MIN_FRAMES = 10.0
VARIANCE_FLOOR = 0.2  # of the mean variance within Gaussians; this high, it helps with unseen speakers
PSEUDO_COUNT = 1e-6  # keeps an unused Gaussian's weight above zero


def variance_floor(statistics: Statistics) -> torch.Tensor:
    sums, squares = statistics.moments[:, 1:].chunk(2, dim=1)
    scatter = squares - sums.square() / statistics.counts.clamp(min=1e-10)[:, None]
    return (VARIANCE_FLOOR * scatter.sum(0) / statistics.counts.sum()).clamp(min=1e-6)


def maximisation(gmm: Gmm, statistics: Statistics, min_frames: float = MIN_FRAMES) -> Gmm:
    """w = γ / Σγ, μ = Σγx / γ and σ² = Σγx² / γ - μ². A Gaussian with under `min_frames` keeps its μ and σ²."""
    counts = statistics.counts + PSEUDO_COUNT
    log_weights = (counts / gmm.sum_by_state(counts)[gmm.states]).log()
    means, squares = (statistics.moments[:, 1:] / statistics.counts.clamp(min=min_frames)[:, None]).chunk(2, dim=1)
    variances = torch.maximum(squares - means.square(), variance_floor(statistics))
    enough = (statistics.counts >= min_frames)[:, None]
    return Gmm(log_weights, means.where(enough, gmm.means), variances.where(enough, gmm.variances), gmm.first_gaussian)
