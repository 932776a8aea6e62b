"""Frames on disk, in memory-mapped shards of whole talks."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from tedasr.corpus.types import Utterance, by_speaker, hours
from tedasr.features.frames import Frames

SHARD_HOURS = 3.0

Item = TypeVar("Item")
Talks = list[list[Utterance]]


class OnDemand(Sequence[Item]):
    """Each item is made when it is asked for, and not kept. So only the shards in use take memory."""

    def __init__(self, length: int, make: Callable[[int], Item]) -> None:
        self._numbers, self._make = range(length), make

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, number: Any) -> Any:
        return self._make(self._numbers[number])

    def __iter__(self) -> Iterator[Item]:
        return map(self._make, self._numbers)


def plan_shards(utterances: list[Utterance]) -> list[Talks]:
    """They depend on the corpus alone, and never on the number of workers. Two ranks get as many each."""
    return in_equal_parts(by_speaker(utterances), 2 * math.ceil(hours(utterances) / SHARD_HOURS / 2))


def in_parts_of(talks: Talks, most_hours: float) -> list[Talks]:
    return in_equal_parts(talks, math.ceil(sum(map(hours, talks)) / most_hours)) if talks else []


def in_equal_parts(talks: Talks, count: int) -> list[Talks]:
    """At most so many, in order and with no talk cut."""
    lengths = np.array([hours(talk) for talk in talks])
    homes = ((lengths.cumsum() - lengths / 2) / lengths.sum() * count).astype(int)
    return [[talks[index] for index in np.flatnonzero(homes == home)] for home in np.unique(homes)]


def write_shard(frames: Frames, folder: Path, number: int) -> None:
    indices = {"offsets": torch.from_numpy(frames.offsets), "speakers": torch.from_numpy(frames.speakers)}
    save_file({"values": frames.values.contiguous(), **indices}, folder / f"frames-{number:05}.safetensors")


def open_shards(folder: Path) -> Sequence[Frames]:
    paths = sorted(folder.glob("frames-*.safetensors"))

    def opened(number: int) -> Frames:
        shard = load_file(paths[number])
        return Frames(shard["values"], shard["offsets"].numpy().copy(), shard["speakers"].numpy().copy())

    return OnDemand(len(paths), opened)
