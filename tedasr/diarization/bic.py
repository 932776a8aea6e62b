"""Speaker changes and clusters by the Bayesian information criterion (Chen and Gopalakrishnan, 1998).

A set of frames is known by its moments Σ [x 1][x 1]ᵀ, which add up, and is modelled by one full-covariance Gaussian.
"""

from collections.abc import Callable

import numpy as np

WINDOW = 8  # blocks on each side of a possible change
JOIN_PENALTY, CLUSTER_PENALTY = 2.0, 3.0
RIDGE = 1e-2

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of one set's moments from those of several


def moments(blocks: np.ndarray) -> np.ndarray:
    """[..., frames, dim] to [..., dim + 1, dim + 1]"""
    padded = np.concatenate([blocks, np.ones_like(blocks[..., :1])], axis=-1).astype(np.float64)
    return padded.mT @ padded


def spread(sums: np.ndarray) -> np.ndarray:
    """½ N log|Σ|: the negative log-likelihood, but for a constant. |Σ| is also the determinant of moments / N."""
    counts, ridge = sums[..., -1, -1], np.diag(np.r_[np.full(sums.shape[-1] - 1, RIDGE), 0])
    return counts * np.log(np.linalg.cholesky(sums / counts[..., None, None] + ridge).diagonal(0, -2, -1)).sum(-1)


def delta_bic(one: np.ndarray, others: np.ndarray, penalty: float) -> np.ndarray:
    """Below zero where one Gaussian explains both sets better than two."""
    both, dim = one + others, one.shape[-1] - 1
    return spread(both) - spread(one) - spread(others) - penalty * dim * (dim + 3) / 4 * np.log(both[..., -1, -1])


def changes(blocks: np.ndarray) -> list[int]:
    """The first block of each turn: peaks of the likelihood ratio, but for those whose two sides BIC joins."""
    sums = np.concatenate([np.zeros_like(blocks[:1]), blocks]).cumsum(0)
    if len(blocks) <= 2 * WINDOW:
        return [0]
    windows = sums[WINDOW:] - sums[:-WINDOW]
    spreads = spread(windows)
    ratios = spread(sums[2 * WINDOW :] - sums[: -2 * WINDOW]) - spreads[WINDOW:] - spreads[:-WINDOW]
    highest = np.lib.stride_tricks.sliding_window_view(np.pad(ratios, WINDOW - 2), 2 * WINDOW - 3).max(1)
    peaks, starts = (WINDOW + np.flatnonzero(ratios == highest)).tolist(), [0]
    for peak, end in zip(peaks, [*peaks[1:], len(blocks)], strict=False):
        if delta_bic(sums[peak] - sums[starts[-1]], sums[end] - sums[peak], JOIN_PENALTY) > 0:
            starts.append(peak)
    return starts


def cluster(sums: np.ndarray, distance: Distance) -> np.ndarray:
    """Each set's cluster, numbered from 0. The nearest two are merged for as long as their distance is below zero."""
    sums, homes, distances = sums.copy(), np.arange(len(sums)), np.full((len(sums), len(sums)), np.inf)
    for index in range(1, len(sums)):
        distances[index, :index] = distances[:index, index] = distance(sums[index], sums[:index])
    while distances.flat[nearest := distances.argmin()] < 0:
        kept, merged = np.unravel_index(nearest, distances.shape)
        sums[kept] += sums[merged]
        homes[homes == merged] = kept
        distances[merged] = distances[:, merged] = np.inf
        others = np.flatnonzero(np.isfinite(distances[kept]))
        distances[kept, others] = distances[others, kept] = distance(sums[kept], sums[others])
    return np.unique(homes, return_inverse=True)[1]
