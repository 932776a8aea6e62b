"""Full-covariance statistics of tied states, from which projections are learnt."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import torch

from tedasr.features.frames import Frames, block_size
from tedasr.gmm.statistics import Blocks
from tedasr.ranks import ALONE, Ranks, on_grid
from tedasr.threads import thread_map

SMOOTHING_FRAMES = 10.0  # of the pooled covariance, added to each state's so that none is singular
RIDGE = 1e-5  # of the mean variance: above the rounding of single-precision sums


class Scatter(NamedTuple):
    """All in float64."""

    counts: torch.Tensor  # [states]
    sums: torch.Tensor  # [states, n]
    squares: torch.Tensor  # [states, n, n], or [1, n, n] where only their sum is kept

    def total_covariance(self) -> torch.Tensor:
        mean = self.sums.sum(0) / self.counts.sum()
        return _ridged(self.squares.sum(0) / self.counts.sum() - mean.outer(mean))

    def pooled_covariance(self) -> torch.Tensor:
        """Within the states."""
        return _ridged((self.squares.sum(0) - self._means().T @ self.sums) / self.counts.sum())

    def state_covariances(self) -> torch.Tensor:
        scatters = self.squares - self._means()[:, :, None] * self.sums[:, None]
        smoothed = scatters + SMOOTHING_FRAMES * self.pooled_covariance()
        return _ridged(smoothed / (self.counts + SMOOTHING_FRAMES)[:, None, None])

    def _means(self) -> torch.Tensor:
        return self.sums / self.counts.clamp(min=1e-10)[:, None]


def _ridged(covariance: torch.Tensor) -> torch.Tensor:
    """[..., n, n]"""
    mean = covariance.diagonal(dim1=-2, dim2=-1).mean(-1)[..., None, None]
    return covariance + RIDGE * (mean + 1e-6) * torch.eye(covariance.shape[-1]).to(covariance)


def gather_scatter(
    shards: Iterable[tuple[Frames, Blocks]],
    states: int,
    context: int,
    matrix: torch.Tensor | None = None,
    ranks: Ranks = ALONE,
) -> Scatter:
    """Of spliced frames. With a `matrix`, they are projected by it first, and each state keeps its own squares."""
    own: list[Scatter] = []
    for frames, blocks in shards:
        own = [_added([*own, _scatter(frames, blocks, states, context, matrix)])]
    device = own[0].counts.device if own else None
    total = _added(ranks.gathered([Scatter(*(part.cpu() for part in each)) for each in own]))
    return Scatter(*(part.to(device) for part in total))


def _added(scatters: list[Scatter]) -> Scatter:
    return Scatter(*(reduce(torch.add, parts) for parts in zip(*scatters, strict=True)))


def _scatter(frames: Frames, blocks: Blocks, states: int, context: int, matrix: torch.Tensor | None) -> Scatter:
    def sums(rows: slice) -> list[torch.Tensor]:
        weights = blocks.weights[rows][..., None]
        x = frames.windows(blocks.frames[rows].flatten(), context).view(*weights.shape[:2], -1)
        x = x if matrix is None else x @ matrix.T.to(x)
        weighted = weights * x
        squares = (weighted.flatten(0, 1).T @ x.flatten(0, 1))[None] if matrix is None else weighted.mT @ x
        return [part.double() for part in (weights.sum((1, 2)), weighted.sum(1), squares)]

    n, device = frames.dim * (2 * context + 1) if matrix is None else len(matrix), frames.values.device
    shapes = (states,), (states, n), (1 if matrix is None else states, n, n)
    totals = [torch.zeros(shape, dtype=torch.float64, device=device) for shape in shapes]
    size, owners = 4 * block_size(device) // blocks.frames.shape[1], torch.from_numpy(blocks.states).to(device)
    batches = [slice(start, start + size) for start in range(0, len(owners), size)]
    for rows, parts in zip(batches, thread_map(sums, batches), strict=True):
        places = [owners[rows], owners[rows], owners.new_zeros(1) if matrix is None else owners[rows]]
        for total, place, part in zip(totals, places, parts, strict=True):
            total.index_add_(0, place, part)
    return Scatter(*map(on_grid, totals))
