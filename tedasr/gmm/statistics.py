"""The E-step: sufficient statistics of aligned frames, by two batched products. Autograd passes through it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from tedasr.features.frames import block_size, sent
from tedasr.gmm.model import Gmm, powers
from tedasr.ranks import Ranks, on_grid
from tedasr.search.posteriors import StatePosteriors
from tedasr.threads import thread_map

LONGEST_BLOCK = 128
IMPOSSIBLE = -1e30  # the log-weight of a padding Gaussian


@dataclass(frozen=True)
class Statistics:
    """Sums, so those of shards, threads and ranks add up."""

    moments: torch.Tensor  # float64 [gaussians, 1 + 2 dim]: Σ γ, Σ γ x, Σ γ x²
    log_likelihood: torch.Tensor  # float64 []

    @classmethod
    def none(cls, gmm: Gmm) -> "Statistics":
        return cls(gmm.means.new_zeros(len(gmm.means), 1 + 2 * gmm.means.shape[1]), gmm.means.new_zeros(()))

    def with_shard(self, shard: "Statistics") -> "Statistics":
        """A sum that is the same in any order."""
        return self + Statistics(on_grid(shard.moments), on_grid(shard.log_likelihood))

    def over(self, ranks: Ranks) -> "Statistics":
        return Statistics(ranks.total(self.moments), ranks.total(self.log_likelihood))

    @property
    def counts(self) -> torch.Tensor:
        return self.moments[:, 0]

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.moments + other.moments, self.log_likelihood + other.log_likelihood)


class Blocks(NamedTuple):
    """Frames grouped by tied state, in padded rows."""

    frames: torch.Tensor  # int32 [blocks, length]
    weights: torch.Tensor  # float32 [blocks, length]; 0 for padding
    states: np.ndarray  # [blocks]


def group_by_state(posteriors: StatePosteriors, device: torch.device) -> Blocks:
    """Rows are about half as long as a state has frames, which keeps the padding small."""
    order = torch.from_numpy(posteriors.states).sort(stable=True).indices.numpy()
    counts = np.bincount(posteriors.states)
    length = 1 << int(np.log2(np.clip(len(order) / max(int(np.count_nonzero(counts)), 1) / 2, 8, LONGEST_BLOCK)))
    rows = -(-counts // length)
    places = np.arange(len(order)) + np.repeat(length * (rows.cumsum() - rows) - (counts.cumsum() - counts), counts)
    frames, weights = np.zeros(length * rows.sum(), np.int32), np.zeros(length * rows.sum(), np.float32)
    frames[places], weights[places] = posteriors.frames[order], posteriors.weights[order]
    on_device = (sent(array, device).view(-1, length) for array in (frames, weights))
    return Blocks(next(on_device), next(on_device), np.repeat(np.arange(len(rows)), rows))


def group_aligned(states: np.ndarray, device: torch.device) -> Blocks:
    """From each frame's one tied state."""
    return group_by_state(StatePosteriors.certain(states), device)


def expectation(gmm: Gmm, frames: torch.Tensor, blocks: Blocks, observed: torch.Tensor | None = None) -> Statistics:
    """Each frame's weight for a state is shared among that state's Gaussians.

    With `observed`, the sums are of those frames in their place, which retrains a model for them in a single pass.
    """
    coefficients = gmm.coefficients_for(frames)
    padding = torch.zeros_like(coefficients[:1])
    padding[:, 0].fill_(IMPOSSIBLE)
    coefficients = torch.cat([coefficients, padding])

    def sums(chosen: np.ndarray) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        rows, gaussians = (sent(index, frames.device) for index in (chosen, _slots(gmm, blocks, chosen)))
        indices, weights = blocks.frames[rows], blocks.weights[rows][:, None]
        x = powers(frames.index_select(0, indices.flatten())).unflatten(0, indices.shape)
        densities = coefficients[gaussians] @ x.mT  # [blocks, slots, length]
        peaks = densities.detach().amax(1, keepdim=True)
        shares = (densities - peaks).clamp(min=-50).exp()  # the clamp avoids slow denormal numbers
        totals = shares.sum(1, keepdim=True)
        part = (shares * (weights / totals)) @ (x if observed is None else powers(observed[indices]))
        likelihood = ((peaks + totals.log()) * weights).sum(dtype=torch.float64)
        return gaussians.flatten(), part.flatten(0, 1).double(), likelihood

    # Blocks whose mixtures are of about one size go together, so that few Gaussians are padding.
    order = np.argsort(gmm.sizes[blocks.states], kind="stable")
    size = 8 * block_size(frames.device) // blocks.frames.shape[1]
    moments = gmm.means.new_zeros(len(gmm.means) + 1, 1 + 2 * frames.shape[1])
    log_likelihood = moments.new_zeros(())
    for gaussians, part, likelihood in thread_map(sums, (order[at : at + size] for at in range(0, len(order), size))):
        moments.index_put_((gaussians,), part, accumulate=True)
        log_likelihood = log_likelihood + likelihood
    return Statistics(moments[:-1], log_likelihood)


def _slots(gmm: Gmm, blocks: Blocks, chosen: np.ndarray) -> np.ndarray:
    """[blocks, most Gaussians]: the Gaussians of each block's state, padded with the index past the last."""
    states = blocks.states[chosen, None]
    slots = np.arange(gmm.sizes[states].max())
    return np.where(slots < gmm.sizes[states], gmm.first_gaussian[states] + slots, gmm.first_gaussian[-1])
