"""Frames on disk, in memory-mapped shards of whole talks."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from tedasr.corpus.types import Utterance, by_speaker, hours
from tedasr.features.frames import Frames

SHARD_HOURS = 3.0

Talks = list[list[Utterance]]


def plan_shards(utterances: list[Utterance]) -> list[Talks]:
    """They depend on the corpus alone, and never on the number of workers."""
    return in_equal_parts(by_speaker(utterances), SHARD_HOURS)


def in_equal_parts(talks: Talks, most_hours: float) -> list[Talks]:
    """As few as keep to about `most_hours`, in order and with no talk cut."""
    lengths = np.array([hours(talk) for talk in talks])
    count = math.ceil(lengths.sum() / most_hours)
    homes = ((lengths.cumsum() - lengths / 2) / lengths.sum() * count).astype(int)
    return [[talks[index] for index in np.flatnonzero(homes == home)] for home in np.unique(homes)]


def write_shards(shards: Iterable[Frames], folder: Path) -> None:
    for number, frames in enumerate(shards):
        indices = {"offsets": torch.from_numpy(frames.offsets), "speakers": torch.from_numpy(frames.speakers)}
        save_file({"values": frames.values.contiguous(), **indices}, folder / f"frames-{number:05}.safetensors")


def open_shards(folder: Path) -> list[Frames]:
    stored = map(load_file, sorted(folder.glob("frames-*.safetensors")))
    return [Frames(shard["values"], shard["offsets"].numpy(), shard["speakers"].numpy()) for shard in stored]
