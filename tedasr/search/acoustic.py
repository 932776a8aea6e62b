"""What the search needs of an acoustic model."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import torch

WHOLE_CHUNK = 4096  # frames: the whole of most utterances
SPARSE_CHUNK = 128  # frames; a lattice visits few states in so short a time


class AcousticModel(Protocol):
    @property
    def context(self) -> int:
        """How many frames the model looks at on each side of the one that it scores."""

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        """[context + frames + context, dim] in, float32 [frames, states] out; by default every tied state.

        `states` are on the CPU.
        """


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
        for window in self._windows(size):
            yield self._score(window, states)

    def scores(self, states: np.ndarray | None = None) -> torch.Tensor:
        return torch.cat(list(self.chunks(WHOLE_CHUNK, states)))

    def scores_at(self, frames: np.ndarray, states: np.ndarray) -> np.ndarray:
        """The log-likelihood of each frame under the state beside it. States that no frame needs are not scored."""
        wanted = np.zeros((-(-len(self.frames) // SPARSE_CHUNK), states.max() + 1), bool)
        wanted[frames // SPARSE_CHUNK, states] = True
        parts = [
            self._score(w, np.flatnonzero(row)) for w, row in zip(self._windows(SPARSE_CHUNK), wanted, strict=True)
        ]
        scores = torch.cat([part.flatten() for part in parts]).cpu().numpy()
        chunks, rows = np.divmod(frames, SPARSE_CHUNK)
        starts, columns = np.cumsum([0, *(part.numel() for part in parts)]), wanted.cumsum(1) - 1
        return scores[starts[chunks] + rows * wanted.sum(1)[chunks] + columns[chunks, states]]

    def _windows(self, size: int) -> Iterator[torch.Tensor]:
        frames, context = self.frames, self.model.context
        if context:
            frames = torch.cat([frames[:1].expand(context, -1), frames, frames[-1:].expand(context, -1)])
        return (frames[start : start + size + 2 * context] for start in range(0, len(self.frames), size))

    @torch.no_grad()
    def _score(self, window: torch.Tensor, states: np.ndarray | None) -> torch.Tensor:
        subset = None if states is None else torch.from_numpy(states).long()
        return self.model.log_likelihoods(window, subset)
