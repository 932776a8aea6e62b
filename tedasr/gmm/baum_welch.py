"""The extended Baum-Welch update of means and variances, with I-smoothing (Povey, 2003)."""

from dataclasses import replace

import torch

from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics
from tedasr.gmm.update import variance_floor


def extended_baum_welch(
    gmm: Gmm, numerator: Statistics, denominator: Statistics, likelihood: Statistics, tau: float, e: float
) -> Gmm:
    """The ML update from: numerator - denominator + τ frames of `likelihood` + D frames of the Gaussian as it is.

    D is `e` times the denominator's count, or twice the least that keeps every variance positive if that is more.
    """
    current = torch.cat([torch.ones_like(gmm.means[:, :1]), gmm.means, gmm.variances + gmm.means.square()], dim=1)
    prior = (likelihood.moments + current) / (likelihood.counts + 1)[:, None]  # defined for an unseen Gaussian too
    moments = numerator.moments - denominator.moments + tau * prior
    d = torch.maximum(e * denominator.counts, 2 * _least_d(gmm, moments)).clamp(min=1e-6)
    moments = moments + d[:, None] * current
    means, squares = (moments[:, 1:] / moments[:, :1]).chunk(2, dim=1)
    return replace(gmm, means=means, variances=torch.maximum(squares - means.square(), variance_floor(likelihood) / 2))


def _least_d(gmm: Gmm, moments: torch.Tensor) -> torch.Tensor:
    """The largest root, over dimensions, of (γ + D)² σ̂² = σ² D² + b D + c."""
    counts, (sums, squares) = moments[:, :1], moments[:, 1:].chunk(2, dim=1)
    b = squares + counts * (gmm.variances + gmm.means.square()) - 2 * sums * gmm.means
    c = counts * squares - sums.square()
    return (((b.square() - 4 * gmm.variances * c).clamp(min=0).sqrt() - b) / (2 * gmm.variances)).amax(1)
