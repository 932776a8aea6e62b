"""The first step of every front end: from samples to MFCCs or PLP cepstra."""

import math
from functools import cache

import numpy as np
import torch
from torch import nn
from torchaudio.compliance.kaldi import get_mel_banks
from torchaudio.functional import create_dct

from tedasr.corpus.audio import SAMPLE_RATE
from tedasr.features.frames import Frames, block_size, sent
from tedasr.features.plp import equal_loudness, plp_cepstra

WINDOW = 400  # samples: 25 ms
FFT_SIZE = 512
LOWEST_HERTZ, HIGHEST_HERTZ = 20.0, 7600.0  # resamplers and codecs disagree about the last few hundred
WARP_KNEES = (100.0, 7000.0)  # outside these, a warp bends so that the ends of the bank stay put
PRE_EMPHASIS = 0.97
NOISE_FLOOR = 2.0**-30  # the power of one step of 16-bit audio, added so that digital silence has a logarithm


class Cepstra(nn.Module):
    """Takes frames of one sample each. Frame t of the result is centred on (t + ½) × `frame_shift`."""

    window: torch.Tensor
    dct: torch.Tensor

    def __init__(self, kind: str, coefficients: int = 13, bands: int = 23, frame_shift: float = 0.01) -> None:
        super().__init__()
        self.kind, self.coefficients, self.bands, self.frame_shift = kind, coefficients, bands, frame_shift
        self.register_buffer("window", torch.hann_window(WINDOW, periodic=False) ** 0.85, persistent=False)
        self.register_buffer("dct", create_dct(coefficients, bands, "ortho"), persistent=False)

    def forward(self, samples: Frames) -> Frames:
        bank = _bank(self.kind, self.bands, samples.warp).to(self.window, non_blocking=True)
        floor = NOISE_FLOOR * self.window.square().sum() * bank[::2].sum(0)
        if samples.lengths.min() < WINDOW:
            padded = [nn.functional.pad(part, (0, 0, 0, max(WINDOW - len(part), 0))) for part in samples]
            samples = Frames.pack(padded, samples.speakers)
        starts, offsets = _window_starts(samples, round(self.frame_shift * SAMPLE_RATE))
        windows = samples.values[:, 0].unfold(0, WINDOW, 1)
        blocks = sent(starts, windows.device).split(block_size(windows.device))
        energies = torch.cat([self._squared_spectra(windows.index_select(0, block)) @ bank for block in blocks]) + floor
        cepstra = energies.log() @ self.dct if self.kind == "mfcc" else plp_cepstra(energies, self.coefficients)
        return Frames(cepstra, offsets, samples.speakers)

    def _squared_spectra(self, windows: torch.Tensor) -> torch.Tensor:
        windows.sub_(windows.mean(1, keepdim=True)).mul_(self.window)
        return torch.view_as_real(torch.fft.rfft(windows, FFT_SIZE)).flatten(1).square_()


def frame_shift_of(chain: nn.Module) -> float:
    return next(step.frame_shift for step in chain.modules() if isinstance(step, Cepstra))


def frame_counts(samples: np.ndarray, shift: int) -> np.ndarray:
    return np.maximum(np.maximum(samples, WINDOW) // shift, 1)


@cache
def _bank(kind: str, bands: int, warp: float) -> torch.Tensor:
    """[2 × bins, bands], for the squares of each bin's real and imaginary parts."""
    triangles, _ = get_mel_banks(bands, FFT_SIZE, SAMPLE_RATE, LOWEST_HERTZ, HIGHEST_HERTZ, *WARP_KNEES, warp)
    hertz = torch.linspace(0, SAMPLE_RATE / 2, FFT_SIZE // 2 + 1)
    emphasis = {"mfcc": _pre_emphasis, "plp": equal_loudness}[kind](hertz)  # a filter, so it folds into the bank
    return (nn.functional.pad(triangles, (0, 1)) * emphasis).T.repeat_interleave(2, dim=0)


def _pre_emphasis(hertz: torch.Tensor) -> torch.Tensor:
    """|1 - a e^(-iω)|²"""
    return 1 + PRE_EMPHASIS**2 - 2 * PRE_EMPHASIS * torch.cos(2 * math.pi * hertz / SAMPLE_RATE)


def _window_starts(samples: Frames, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's first sample, and the frames' offsets. At an utterance's ends, windows move inwards to fit."""
    counts = frame_counts(samples.lengths, shift)
    offsets = np.r_[0, np.cumsum(counts)]
    utterances = np.repeat(np.arange(len(counts)), counts)
    starts = (np.arange(offsets[-1]) - offsets[utterances]) * shift + (shift - WINDOW) // 2
    return samples.offsets[utterances] + starts.clip(0, samples.lengths[utterances] - WINDOW), offsets
