"""Maximum a posteriori adaptation of the means (Gauvain and Lee, 1994)."""

from collections.abc import Callable
from dataclasses import replace

from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics

ITERATIONS = 3


def map_means(prior: Gmm, statistics: Statistics, tau: float) -> Gmm:
    """μ̂ = (τ μ + Σ γ x) / (τ + Σ γ)"""
    sums = statistics.moments[:, 1 : 1 + prior.means.shape[1]]
    return replace(prior, means=(tau * prior.means + sums) / (tau + statistics.counts)[:, None])


def map_adapt(prior: Gmm, statistics_under: Callable[[Gmm], Statistics], tau: float) -> Gmm:
    """EM for the posterior: the frames are shared out by the latest model, and the prior stays the first."""
    gmm = prior
    for _ in range(ITERATIONS):
        gmm = map_means(prior, statistics_under(gmm), tau)
    return gmm
