"""What the search needs of an acoustic model."""

import threading
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple, Protocol

import numpy as np
import torch

WHOLE_CHUNK = 4096  # frames: the whole of most utterances
SPARSE_CHUNK = 128  # frames; a lattice visits few states in so short a time
GPU_CHUNK = 1024  # in the place of a smaller one, which would cost more to launch than to score

_GPU_TURN = threading.Lock()  # threads that all launch at once fight for the GIL, and each holds its own temporaries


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
        size = self.chunk_size(SPARSE_CHUNK)
        wanted = np.zeros((-(-len(self.frames) // size), states.max() + 1), bool)
        wanted[frames // size, states] = True
        parts = [self._score(w, np.flatnonzero(row)) for w, row in zip(self._windows(size), wanted, strict=True)]
        scores = fetched(torch.cat([part.flatten() for part in parts]))
        chunks, rows = np.divmod(frames, size)
        starts, columns = np.cumsum([0, *(part.numel() for part in parts)]), wanted.cumsum(1) - 1
        return scores[starts[chunks] + rows * wanted.sum(1)[chunks] + columns[chunks, states]]

    def chunk_size(self, on_cpu: int) -> int:
        return on_cpu if self.frames.is_cpu else GPU_CHUNK

    def _windows(self, size: int) -> Iterator[torch.Tensor]:
        frames, context = self.frames, self.model.context
        if context:
            frames = torch.cat([frames[:1].expand(context, -1), frames, frames[-1:].expand(context, -1)])
        return (frames[start : start + size + 2 * context] for start in range(0, len(self.frames), size))

    @torch.no_grad()
    def _score(self, window: torch.Tensor, states: np.ndarray | None) -> torch.Tensor:
        subset = None if states is None else torch.from_numpy(states).long()
        with nullcontext() if window.is_cpu else _GPU_TURN:
            return self.model.log_likelihoods(window, subset)


def fetched(scores: torch.Tensor) -> np.ndarray:
    """Row by row in the host's memory. From a GPU they come to pinned memory, while this thread sleeps."""
    arriving = scores.contiguous().to("cpu", non_blocking=True)
    if scores.is_cuda:
        torch.cuda.current_stream(scores.device).record_event(torch.cuda.Event(blocking=True)).synchronize()
    return arriving.numpy()
