"""The E-step: sufficient statistics of aligned frames, by two batched products. Autograd passes through it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from tedasr.features.frames import block_size
from tedasr.gmm.model import Gmm, powers
from tedasr.threads import thread_map

BLOCK = 128
IMPOSSIBLE = -1e30  # the log-weight of a padding Gaussian


@dataclass(frozen=True)
class Statistics:
    """Sums, so those of shards, threads and ranks add up."""

    moments: torch.Tensor  # float64 [gaussians, 1 + 2 dim]: Σ γ, Σ γ x, Σ γ x²
    log_likelihood: torch.Tensor  # float64 []

    @property
    def counts(self) -> torch.Tensor:
        return self.moments[:, 0]

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.moments + other.moments, self.log_likelihood + other.log_likelihood)


class Blocks(NamedTuple):
    """Frames grouped by aligned state, in padded rows."""

    frames: torch.Tensor  # int64 [blocks, BLOCK]
    weights: torch.Tensor  # float32 [blocks, BLOCK]; 0 for padding
    states: np.ndarray  # [blocks]


def group_by_state(states: np.ndarray, device: torch.device) -> Blocks:
    """`states` has each frame's tied state, or a negative number for a frame to leave out."""
    order = torch.from_numpy(states).sort(stable=True).indices.numpy()[(states < 0).sum() :]
    counts = np.bincount(states[order])
    rows = -(-counts // BLOCK)
    places = np.arange(len(order)) + np.repeat(BLOCK * (rows.cumsum() - rows) - (counts.cumsum() - counts), counts)
    frames, weights = np.zeros(BLOCK * rows.sum(), np.int64), np.zeros(BLOCK * rows.sum(), np.float32)
    frames[places], weights[places] = order, 1
    on_device = (torch.from_numpy(array).view(-1, BLOCK).to(device) for array in (frames, weights))
    return Blocks(next(on_device), next(on_device), np.repeat(np.arange(len(rows)), rows))


def expectation(gmm: Gmm, frames: torch.Tensor, blocks: Blocks) -> Statistics:
    """Each frame is shared among the Gaussians of its aligned state."""
    coefficients = gmm.coefficients().to(frames.dtype)
    padding = torch.zeros_like(coefficients[:1])
    padding[0, 0] = IMPOSSIBLE
    coefficients = torch.cat([coefficients, padding])

    def accumulate(chosen: np.ndarray) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        rows, gaussians = (torch.from_numpy(index).to(frames.device) for index in (chosen, _slots(gmm, blocks, chosen)))
        weights = blocks.weights[rows][:, None]
        x = powers(frames.index_select(0, blocks.frames[rows].flatten())).view(len(rows), BLOCK, -1)
        densities = coefficients[gaussians] @ x.mT  # [blocks, gaussians, frames]
        peaks = densities.detach().amax(1, keepdim=True)
        shares = (densities - peaks).clamp(min=-50).exp()  # the clamp avoids slow denormal numbers
        totals = shares.sum(1, keepdim=True)
        moments = (shares * (weights / totals)) @ x
        log_likelihood = ((peaks + totals.log()) * weights).sum(dtype=torch.float64)
        return gaussians.flatten(), moments.flatten(0, 1).double(), log_likelihood

    moments = torch.zeros_like(coefficients, dtype=torch.float64)
    log_likelihood = moments.new_zeros(())
    for gaussians, part, likelihood in thread_map(accumulate, _batches(gmm, blocks, frames.device)):
        moments.index_put_((gaussians,), part, accumulate=True)
        log_likelihood = log_likelihood + likelihood
    return Statistics(moments[:-1], log_likelihood)


def _batches(gmm: Gmm, blocks: Blocks, device: torch.device) -> Iterator[np.ndarray]:
    """Blocks whose mixtures are of about one size, so that little is padded."""
    order, size = np.argsort(gmm.sizes[blocks.states], kind="stable"), 8 * block_size(device) // BLOCK
    return (order[start : start + size] for start in range(0, len(order), size))


def _slots(gmm: Gmm, blocks: Blocks, chosen: np.ndarray) -> np.ndarray:
    """[blocks, most Gaussians]: the Gaussians of each block's state, padded with the index past the last."""
    states = blocks.states[chosen, None]
    slots = np.arange(gmm.sizes[states].max())
    return np.where(slots < gmm.sizes[states], gmm.first_gaussian[states] + slots, gmm.first_gaussian[-1])
