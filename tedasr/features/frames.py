"""Packed frames: many utterances in one tensor."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch


@dataclass(frozen=True)
class Frames:
    values: torch.Tensor  # [frames, dim]
    offsets: np.ndarray  # int64 [utterances + 1]
    speakers: np.ndarray  # int64 [utterances], numbered from 0 within these frames
    warp: float = 1.0  # for samples: the factor by which the front end is to scale their frequencies

    @classmethod
    def pack(cls, utterances: Sequence[torch.Tensor], speakers: np.ndarray | None = None) -> "Frames":
        """By default the utterances are one speaker's."""
        offsets = np.cumsum([0, *map(len, utterances)])
        return cls(
            torch.cat(list(utterances)), offsets, np.zeros(len(utterances), int) if speakers is None else speakers
        )

    @classmethod
    def join(cls, parts: Sequence["Frames"]) -> "Frames":
        """The parts in one tensor, their speakers kept apart."""
        firsts = np.cumsum([0, *(part.num_speakers for part in parts[:-1])])
        speakers = np.concatenate([part.speakers + first for part, first in zip(parts, firsts, strict=True)])
        offsets = np.r_[0, np.cumsum(np.concatenate([part.lengths for part in parts]))]
        return cls(torch.cat([part.values for part in parts]), offsets, speakers)

    @property
    def dim(self) -> int:
        return self.values.shape[1]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def num_speakers(self) -> int:
        return int(self.speakers.max()) + 1

    def __len__(self) -> int:
        return len(self.speakers)

    def __getitem__(self, utterance: int) -> torch.Tensor:
        return self.values[self.offsets[utterance] : self.offsets[utterance + 1]]

    def __iter__(self) -> Iterator[torch.Tensor]:
        return map(self.__getitem__, range(len(self)))

    def talks(self) -> Iterator["Frames"]:
        """A view of each run of one speaker's utterances."""
        edges = np.r_[0, np.flatnonzero(np.diff(self.speakers)) + 1, len(self)]
        for first, end in itertools.pairwise(edges):
            offsets = self.offsets[first : end + 1]
            yield Frames(self.values[offsets[0] : offsets[-1]], offsets - offsets[0], np.zeros(end - first, int))

    def split(self, labels: np.ndarray) -> list[np.ndarray]:
        """One for each frame, by utterance."""
        return np.split(labels, self.offsets[1:-1])

    def labelled_talks(self, labels: np.ndarray) -> Iterator[tuple["Frames", np.ndarray]]:
        talks = list(self.talks())
        return zip(talks, np.split(labels, np.cumsum([len(talk.values) for talk in talks])[:-1]), strict=True)

    def with_values(self, values: torch.Tensor) -> "Frames":
        return replace(self, values=values)

    def to(self, device: torch.device | str) -> "Frames":
        return self.with_values(self.values.to(device))

    @cached_property
    def _offsets_on_device(self) -> torch.Tensor:
        return sent(self.offsets, self.values.device)

    def windows(self, centres: torch.Tensor, context: int, stride: int = 1) -> torch.Tensor:
        """[centres, 2 context / stride + 1, dim]: frames around each centre. An utterance's ends repeat beyond it."""
        offsets = self._offsets_on_device
        utterances = torch.searchsorted(offsets, centres, right=True)[:, None]
        around = centres[:, None] + torch.arange(-context, context + 1, stride, device=centres.device)
        around = around.clamp(offsets[utterances - 1], offsets[utterances] - 1)
        return self.values.index_select(0, around.flatten()).view(*around.shape, self.dim)

    def all_windows(self, context: int, stride: int = 1) -> Iterator[torch.Tensor]:
        """`windows` of every frame in turn, a block at a time."""
        for centres in torch.arange(len(self.values), device=self.values.device).split(block_size(self.values.device)):
            yield self.windows(centres, context, stride)


def sent(array: np.ndarray | torch.Tensor, device: torch.device) -> torch.Tensor:
    """A plain copy to a GPU would wait for all the work in its queue."""
    return torch.as_tensor(array).to(device, non_blocking=True)


def block_size(device: torch.device) -> int:
    """Frames to work on at once: on a CPU as many as stay in its cache, on a GPU enough to fill it."""
    return 1024 if device.type == "cpu" else 1 << 16
