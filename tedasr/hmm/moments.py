"""Single diagonal Gaussians as rows of count, Σx and Σx², by which the tree and its questions are judged."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from tedasr.features.frames import Frames
from tedasr.hmm.contexts import UNALIGNED, visits
from tedasr.hmm.tree import Tree
from tedasr.ranks import ALONE, Ranks, on_grid
from tedasr.search.transitions import POSITIONS

FRAMES_AT_ONCE = 1 << 14


class ContextMoments(NamedTuple):
    contexts: np.ndarray  # [contexts, 5]: phone, HMM state, left phone, right phone, position
    moments: np.ndarray  # float64 [contexts, 1 + 2 dim]


def log_likelihood(moments: np.ndarray, variance_floor: np.ndarray) -> np.ndarray:
    """That of the frames behind each row under their own Gaussian, less a constant a frame: -n/2 Σ log σ²."""
    dim = len(variance_floor)
    averages = moments[..., 1:] / np.maximum(moments[..., :1], 1e-10)
    variances = np.maximum(averages[..., dim:] - averages[..., :dim] ** 2, variance_floor)
    return -0.5 * moments[..., 0] * np.log(variances).sum(-1, dtype=np.float64)


def variance_floor(moments: np.ndarray) -> np.ndarray:
    """A hundredth of the variance of all the frames."""
    mean, square = np.split(moments[:, 1:].sum(0) / moments[:, 0].sum(), 2)
    return np.maximum(0.01 * (square - mean**2), 1e-10)


def sum_rows(rows: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    values = torch.from_numpy(rows)
    return values.new_zeros(size, rows.shape[1]).index_add_(0, torch.from_numpy(groups).long(), values).numpy()


def gather_moments(tree: Tree, shards: Iterable[tuple[Frames, np.ndarray]], ranks: Ranks = ALONE) -> ContextMoments:
    """The moments of each context seen in every rank's shards of frames with their alignments."""
    phones = len(tree.lengths)
    shape = (phones, tree.lengths.max(), phones, phones, POSITIONS)
    parts: list[tuple[np.ndarray, np.ndarray]] = []
    for frames, alignment in shards:
        contexts, visit = visits(tree, alignment, frames.offsets)
        keys, rows = np.unique(np.ravel_multi_index(tuple(contexts.T), shape), return_inverse=True)
        moments = torch.zeros(len(keys), 1 + 2 * frames.dim, dtype=torch.float64)
        _add_frames(moments, frames, np.flatnonzero(alignment != UNALIGNED), rows[visit])
        parts = [_merged([*parts, (keys, on_grid(moments).numpy())])]
    keys, totals = _merged(ranks.gathered(parts))
    return ContextMoments(np.stack(np.unravel_index(keys, shape), axis=1), totals)


def _merged(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    if len(parts) == 1:
        return parts[0]
    keys, rows = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
    return keys, sum_rows(np.concatenate([moments for _, moments in parts]), rows, len(keys))


def _add_frames(moments: torch.Tensor, frames: Frames, chosen: np.ndarray, rows: np.ndarray) -> None:
    for start in range(0, len(chosen), FRAMES_AT_ONCE):
        part = slice(start, start + FRAMES_AT_ONCE)
        x = frames.values[chosen[part]].to(moments)
        moments.index_add_(0, torch.from_numpy(rows[part]), torch.cat([torch.ones_like(x[:, :1]), x, x * x], dim=1))
