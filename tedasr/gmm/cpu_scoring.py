"""Mixture log-likelihoods on a CPU: a matrix product a tile of frames, then a log-sum-exp vectorised along time.

Numba has no vector exp or log, so short polynomials stand in for them; they are good to about 1e-5. In bfloat16
the product is over twice as fast, and good to about a quarter, which a search scales down to nothing.
"""

import numpy as np
import torch
from numba import float32, int32, njit

TILE_ELEMENTS = 1 << 18  # a tile's products stay in the cache
FRAME_STEP = 64
ROW_STEP = 128  # oneDNN compiles a kernel for each shape, so shapes are rounded up
LN2 = 0.6931471805599453


def score_on_cpu(coefficients: torch.Tensor, sizes: np.ndarray, frames: torch.Tensor) -> torch.Tensor:
    """[frames, states] from [gaussians, n] and [frames, n], where state s has the next `sizes[s]` Gaussians."""
    length = len(frames)
    if coefficients.dtype == torch.bfloat16:
        frames = torch.cat([frames, frames[:, :1]], dim=1).bfloat16()
    tile = FRAME_STEP << int(np.log2(np.clip(TILE_ELEMENTS / FRAME_STEP / len(coefficients), 1, 4)))
    coefficients, frames = _padded(coefficients, ROW_STEP), _padded(frames, tile)
    scores = np.empty((len(frames), len(sizes)), np.float32)
    for start in range(0, length, tile):
        densities = _product(coefficients, frames[start : start + tile])
        _log_sum_exp(densities.float().numpy(), sizes, scores[start : start + tile])
    return torch.from_numpy(scores[:length])


def prepared(coefficients: torch.Tensor, in_bfloat16: bool) -> torch.Tensor:
    """In the form that `score_on_cpu` need not copy."""
    if in_bfloat16:  # the constants are the largest, so what rounding takes from them goes in one more column
        rounded = coefficients.bfloat16()
        coefficients = torch.cat([rounded, (coefficients[:, :1] - rounded[:, :1]).bfloat16()], dim=1)
    return _padded(coefficients, ROW_STEP)


def _padded(matrix: torch.Tensor, step: int) -> torch.Tensor:
    missing = -len(matrix) % step
    return torch.nn.functional.pad(matrix, (0, 0, 0, missing)) if missing else matrix


def _product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """left @ right.T. On AMD processors oneDNN is more than twice as fast as the BLAS behind `@`."""
    if torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")
    return left @ right.T


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _log_sum_exp(densities: np.ndarray, sizes: np.ndarray, scores: np.ndarray) -> None:
    frames = densities.shape[1]
    peaks, sums = np.empty(frames, np.float32), np.empty(frames, np.float32)
    batch = np.empty((16, frames), np.float32)  # a cache line of states, to be written out together
    first = 0
    for state in range(len(sizes)):
        for t in range(frames):
            peaks[t], sums[t] = densities[first, t], 0
        for gaussian in range(first + 1, first + sizes[state]):
            for t in range(frames):
                peaks[t] = max(peaks[t], densities[gaussian, t])
        for gaussian in range(first, first + sizes[state]):
            for t in range(frames):
                sums[t] += _exp(densities[gaussian, t] - peaks[t])
        row = state % 16
        for t in range(frames):
            batch[row, t] = peaks[t] + _log(sums[t])
        if row == 15 or state == len(sizes) - 1:
            for t in range(frames):
                for earlier in range(np.uint64(row + 1)):
                    scores[t, np.uint64(state - row) + earlier] = batch[earlier, t]
        first += sizes[state]


@njit(inline="always")
def _exp(x: float) -> float:
    """For x ≤ 0: 2ⁿ from its bits, times a Taylor series of the remainder."""
    x = max(x, float32(-80))
    n = np.rint(x * float32(1 / LN2))
    r = x - n * float32(LN2)
    series = float32(1 / 2) + r * (float32(1 / 6) + r * (float32(1 / 24) + r * float32(1 / 120)))
    return (float32(1) + r * (float32(1) + r * series)) * np.int32((int32(n) + 127) << 23).view(np.float32)


@njit(inline="always")
def _log(x: float) -> float:
    """The exponent from its bits, plus log m = 2 artanh((m - 1) / (m + 1)) for the mantissa."""
    bits = np.float32(x).view(np.int32)
    mantissa = np.int32(bits & 0x7FFFFF | 0x3F800000).view(np.float32)
    z = (mantissa - float32(1)) / (mantissa + float32(1))
    w = z * z
    series = float32(2) + w * (float32(2 / 3) + w * (float32(2 / 5) + w * (float32(2 / 7) + w * float32(2 / 9))))
    return float32(int32((bits >> 23) - 127)) * float32(LN2) + z * series
