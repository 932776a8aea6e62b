"""Shuffled minibatches of labelled windows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from tedasr.features.frames import Frames
from tedasr.neural.network import Network
from tedasr.neural.precision import fastest_dtype

SHARDS_SHUFFLED_TOGETHER = 4
FEWEST_SHARDS = 16
HELD_OUT_EVERY = 20  # utterances


class LabelledShard(NamedTuple):
    frames: Frames
    states: np.ndarray  # [frames]: the aligned tied state, or a negative number for a frame to leave out


def split_held_out(shards: Sequence[LabelledShard]) -> tuple[list[LabelledShard], list[LabelledShard]]:
    """The shards with most of their aligned utterances, and with the rest."""
    training, held_out = [], []
    for frames, states in shards:
        aligned = states[frames.offsets[:-1]] >= 0
        held = np.repeat(aligned.cumsum() % HELD_OUT_EVERY == 2, frames.lengths)
        training.append(LabelledShard(frames, np.where(held, -1, states)))
        held_out.append(LabelledShard(frames, np.where(held, states, -1)))
    return training, held_out


class Batches:
    """Each pass gives a network's windows and their states [size], in a new order.

    The last batch of each group of shards takes the frames that are left over.
    """

    def __init__(
        self, shards: Sequence[LabelledShard], network: Network, size: int, device: torch.device, most_frames: int = 0
    ) -> None:
        self.shards, self.device, self.window = shards, device, (network.context, network.stride)
        self.frames = sum(int((shard.states >= 0).sum()) for shard in shards)
        self.share = min(most_frames / self.frames, 1) if most_frames else 1
        self.size = min(size, self.frames)

    def __len__(self) -> int:
        return max(int(self.share * self.frames) // self.size, 1)

    def __iter__(self) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        order = torch.randperm(len(self.shards))
        order = order[
            : max(math.ceil(2 * self.share * len(order)), FEWEST_SHARDS)
        ]  # a short pass does not read them all
        seen, given, total = 0, 0, sum(int((self.shards[index].states >= 0).sum()) for index in order.tolist())
        for group in order.split(SHARDS_SHUFFLED_TOGETHER):
            shards = [self.shards[index] for index in group.tolist()]
            dtype = fastest_dtype(self.device)
            frames = Frames.join(
                [each.frames.with_values(each.frames.values.to(self.device, dtype)) for each in shards]
            )
            states = torch.from_numpy(np.concatenate([shard.states for shard in shards])).to(self.device).long()
            centres = (states >= 0).nonzero()[:, 0]
            seen += len(centres)
            # Each group gives its share of the batches, so that a pass has exactly as many as promised.
            count = len(self) * seen // total - given
            if count:
                shuffled = centres[torch.randperm(len(centres), device=self.device)]
                chosen = shuffled if self.share == 1 else shuffled[: count * self.size]
                for batch in chosen.tensor_split([min(self.size * n, len(chosen) - 1) for n in range(1, count)]):
                    yield frames.windows(batch, *self.window), states[batch]
            given += count
            del frames
