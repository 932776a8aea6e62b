"""What the search needs of an acoustic model."""

from collections.abc import Iterator
from typing import Protocol

import torch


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


def score_in_chunks(
    model: AcousticModel, frames: torch.Tensor, chunk: int, states: torch.Tensor | None = None
) -> Iterator[torch.Tensor]:
    """An utterance's log-likelihoods, `chunk` frames at a time. Its first and last frames stand in beyond its ends."""
    context = model.context
    if context:
        frames = torch.cat([frames[:1].expand(context, -1), frames, frames[-1:].expand(context, -1)])
    for start in range(0, len(frames) - 2 * context, chunk):
        with torch.no_grad():
            scores = model.log_likelihoods(frames[start : start + chunk + 2 * context], states)
        yield scores
