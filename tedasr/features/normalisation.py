"""Mean and variance normalisation."""

import torch
from torch import nn

from tedasr.features.frames import Frames

LEAST_DEVIATION = 1e-3


class Normalise(nn.Module):
    """Gives each dimension zero mean over each talk and, with `variance`, unit variance."""

    def __init__(self, variance: bool = True) -> None:
        super().__init__()
        self.variance = variance

    def forward(self, frames: Frames) -> Frames:
        return frames.with_values(torch.cat([self._normalised(talk.values) for talk in frames.talks()]))

    def _normalised(self, values: torch.Tensor) -> torch.Tensor:
        centred = values - values.mean(0)
        return centred / centred.square().mean(0).clamp(min=LEAST_DEVIATION**2).sqrt() if self.variance else centred
