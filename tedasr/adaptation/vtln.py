"""Vocal tract length normalisation: each talk's frequencies are warped to where a model of all speech likes them best.

That model is one mixture and needs no transcript, so warping is a step of the front end that serves every pass.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import nn

from tedasr.corpus.audio import SAMPLE_RATE
from tedasr.features.frames import Frames
from tedasr.features.normalisation import Normalise
from tedasr.gmm.mixtures import fit_mixtures
from tedasr.gmm.model import Gmm
from tedasr.threads import thread_map

WARPS = tuple(round(0.8 + 0.02 * step, 2) for step in range(21))
EXCERPT_SECONDS, PIECE_SECONDS = 24, 2
LEAST_SECONDS = 2  # a shorter talk is not warped
GAUSSIANS = (4, 32, 128)  # in each round of training; a small model cannot learn each speaker's length apart


class Vtln(nn.Module):
    """Runs `front_end` on one talk's samples, at their best warp."""

    log_weights: torch.Tensor
    means: torch.Tensor
    variances: torch.Tensor

    def __init__(self, front_end: nn.Module, gaussians: int, dim: int) -> None:
        super().__init__()
        self.front_end, self.gaussians, self.dim = front_end, gaussians, dim
        for name, shape in (("log_weights", [gaussians]), ("means", [gaussians, dim]), ("variances", [gaussians, dim])):
            self.register_buffer(name, torch.ones(shape, dtype=torch.float64))

    def warp_of(self, samples: Frames) -> float:
        gmm = Gmm(self.log_weights, self.means, self.variances, np.array([0, self.gaussians]))
        return best_warp(self.front_end, gmm, excerpt(samples))

    def forward(self, samples: Frames) -> Frames:
        return self.front_end(replace(samples, warp=self.warp_of(samples)))


def excerpt(samples: Frames) -> Frames:
    """Pieces from all over a talk."""
    if len(samples.values) <= EXCERPT_SECONDS * SAMPLE_RATE:
        return samples
    length = PIECE_SECONDS * SAMPLE_RATE
    starts = np.linspace(0, len(samples.values) - length, EXCERPT_SECONDS // PIECE_SECONDS).astype(int)
    return Frames.pack([samples.values[start : start + length] for start in starts])


def best_warp(front_end: nn.Module, gmm: Gmm, samples: Frames) -> float:
    """Every fourth warp is tried, and then those near the best."""
    if len(samples.values) < LEAST_SECONDS * SAMPLE_RATE or not samples.values.any():
        return 1.0
    loud = _loud_frames(samples, len(front_end(samples).values))

    @cache
    def likelihood(index: int) -> float:
        return float(gmm.log_likelihoods(_warped(front_end, samples, WARPS[index])[loud]).sum())

    best = max(range(2, len(WARPS), 4), key=likelihood)
    for step in (2, 1):
        best = max((index for index in (best, best - step, best + step) if 0 <= index < len(WARPS)), key=likelihood)
    return WARPS[best]


def train_vtln(front_end: nn.Module, excerpts: Sequence[Frames]) -> Vtln:
    """Fit the mixture and the talks' warps in turn."""
    gmm = None
    for gaussians in GAUSSIANS:

        def speech(samples: Frames, gmm: Gmm | None = gmm) -> torch.Tensor:
            frames = _warped(front_end, samples, best_warp(front_end, gmm, samples) if gmm else 1.0)
            return frames[_loud_frames(samples, len(frames))]

        frames = torch.cat(list(thread_map(speech, excerpts)))
        gmm = fit_mixtures(frames, np.zeros(len(frames), np.int32), gaussians, 4)
    assert gmm
    vtln = Vtln(front_end, *gmm.means.shape)
    vtln.log_weights, vtln.means, vtln.variances = gmm.log_weights, gmm.means, gmm.variances
    return vtln


def _warped(front_end: nn.Module, samples: Frames, warp: float) -> torch.Tensor:
    """Variance normalisation stands in for the warp's Jacobian."""
    return Normalise()(front_end(replace(samples, warp=warp))).values


def _loud_frames(samples: Frames, frames: int) -> torch.Tensor:
    """The louder half, which is mostly voiced."""
    energy = nn.functional.adaptive_avg_pool1d(samples.values.T.square(), frames)[0]
    return energy >= energy.median()
