"""Growing mixtures by splitting their heaviest Gaussians."""

import math

import numpy as np
import torch

from tedasr.gmm.model import Gmm

OCCUPANCY_POWER = 0.25  # a state's share of the Gaussians follows this power of its frames
FRAMES_PER_GAUSSIAN = 20
MOST_SHARES = 2  # else silence takes all that the rare states cannot afford, and costs frames × Gaussians
SEPARATION = 0.2  # in standard deviations


def split(gmm: Gmm, state_frames: np.ndarray, total: int) -> Gmm:
    """Grow towards `total` Gaussians, as far as the frames allow, and by at most doubling each mixture."""
    extra = _extra_gaussians(gmm.sizes, state_frames, total)
    states = gmm.states.cpu().numpy()
    heaviest_first = np.lexsort((-gmm.log_weights.cpu().numpy(), states))
    copies = np.ones(len(states), int)
    copies[heaviest_first] += np.arange(len(states)) - gmm.first_gaussian[states] < extra[states]

    parents = np.repeat(np.arange(len(states)), copies)
    signs = np.where(copies[parents] == 1, 0, np.where(np.diff(parents, prepend=-1), 1, -1))
    directions = np.random.default_rng(len(states)).standard_normal(gmm.means.shape)[parents] * signs[:, None]
    variances = gmm.variances[parents]
    return Gmm(
        gmm.log_weights[parents] - math.log(2) * torch.from_numpy(signs != 0).to(gmm.means),
        gmm.means[parents] + SEPARATION * variances.sqrt() * torch.from_numpy(directions).to(gmm.means),
        variances,
        np.r_[0, np.cumsum(gmm.sizes + extra)],
    )


def _extra_gaussians(sizes: np.ndarray, frames: np.ndarray, total: int) -> np.ndarray:
    """Hand them out by highest averages: a state bids frames^p / n for its nth Gaussian."""
    states = np.repeat(np.arange(len(sizes)), sizes)
    nth = np.arange(len(states)) - (sizes.cumsum() - 2 * sizes)[states] + 1
    claims = frames**OCCUPANCY_POWER
    within_share = (nth - 1) * claims.sum() < MOST_SHARES * total * claims[states]
    affordable = within_share & (nth * FRAMES_PER_GAUSSIAN <= frames[states])
    bids = (claims[states] / nth)[affordable]
    winners = np.argsort(-bids, kind="stable")[: max(total - sizes.sum(), 0)]
    return np.bincount(states[affordable][winners], minlength=len(sizes))
