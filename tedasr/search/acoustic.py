"""What the search needs of an acoustic model."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import torch

WHOLE_CHUNK = 4096  # frames: the whole of most utterances


class AcousticModel(Protocol):
    @property
    def context(self) -> int:
        """How many frames the model looks at on each side of the one that it scores."""

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        """[context + frames + context, dim] in, float32 [frames, states] out; by default every tied state."""


class GivenScores:
    """The model of utterances whose frames are log-likelihoods already."""

    context = 0

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        return window if states is None else window[:, states]


class Scorable(NamedTuple):
    """An utterance with the model that scores it, which may be adapted to its speaker."""

    model: AcousticModel
    frames: torch.Tensor  # [frames, dim], at least one, on the model's device

    def chunks(self, size: int, states: np.ndarray | None = None) -> Iterator[torch.Tensor]:
        """The log-likelihoods, `size` frames at a time. The first and last frames stand in beyond the ends."""
        frames, context = self.frames, self.model.context
        subset = None if states is None else torch.from_numpy(states).to(frames.device, torch.int64)
        if context:
            frames = torch.cat([frames[:1].expand(context, -1), frames, frames[-1:].expand(context, -1)])
        for start in range(0, len(self.frames), size):
            with torch.no_grad():
                scores = self.model.log_likelihoods(frames[start : start + size + 2 * context], subset)
            yield scores

    def scores(self, states: np.ndarray | None = None) -> torch.Tensor:
        return torch.cat(list(self.chunks(WHOLE_CHUNK, states)))
