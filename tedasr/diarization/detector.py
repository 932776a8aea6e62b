"""A small network that tells speech from silence, music and applause, and a woman's voice from a man's."""

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from tedasr.corpus.types import GENDERS
from tedasr.features.cepstra import Cepstra

WEIGHTS = Path(__file__).with_name("detector.safetensors")  # by scripts/make_detector.py
CLASSES = (None, *GENDERS)
BANDS, WIDTH = 40, 96
STEP = 5  # frames to each decision
MEAN_FRAMES = 201
DILATIONS = (1, 2, 4, 8, 1)


class Detector(nn.Module):
    """It hears about 2 s on each side, and is deaf to the level of the recording."""

    def __init__(self) -> None:
        super().__init__()
        self.cepstra = Cepstra("mfcc", BANDS, BANDS)
        self.input = nn.Sequential(
            nn.BatchNorm1d(2 * BANDS - 1), nn.Conv1d(2 * BANDS - 1, WIDTH, STEP, STEP), nn.ReLU()
        )
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv1d(WIDTH, WIDTH, 3, 1, each, each), nn.BatchNorm1d(WIDTH), nn.ReLU())
            for each in DILATIONS
        )
        self.output = nn.Conv1d(WIDTH, len(CLASSES), 1)

    def forward(self, cepstra: torch.Tensor) -> torch.Tensor:
        """[batch, frames, BANDS] to log-probabilities [batch, frames // STEP, CLASSES]."""
        x = cepstra.mT.contiguous()
        means = nn.functional.avg_pool1d(x, MEAN_FRAMES, STEP, MEAN_FRAMES // 2, count_include_pad=False)
        hidden = self.input(torch.cat([x - means.repeat_interleave(STEP, 2)[..., : x.shape[2]], x[:, 1:]], dim=1))
        for layer in self.layers:
            hidden = hidden + layer(hidden)
        return self.output(hidden).mT.float().log_softmax(2)


@cache
def shipped_detector(device: torch.device) -> Detector:
    detector = Detector()
    detector.load_state_dict(load_file(WEIGHTS))
    return detector.to(device).eval().requires_grad_(False)
