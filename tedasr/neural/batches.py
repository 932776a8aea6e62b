"""Shuffled minibatches of labelled windows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from tedasr.errors import InputError
from tedasr.features.frames import Frames
from tedasr.neural.network import Network
from tedasr.neural.precision import fastest_dtype
from tedasr.ranks import ALONE, Ranks

SHARDS_SHUFFLED_TOGETHER = 4
FEWEST_SHARDS = 16
FEWEST_IN_PART = 512  # frames, which a rank normalises by
HELD_OUT_EVERY = 20  # utterances


class LabelledShard(NamedTuple):
    frames: Frames
    states: np.ndarray  # [frames]: the aligned tied state, or a negative number for a frame to leave out


def part_of(shard: LabelledShard, held_out: bool) -> LabelledShard:
    """With a few of its aligned utterances, or with all the others."""
    frames, states = shard
    held = np.repeat((states[frames.offsets[:-1]] >= 0).cumsum() % HELD_OUT_EVERY == 2, frames.lengths)
    return LabelledShard(frames, np.where(held == held_out, states, -1))


class Batches:
    """Each pass gives a network's windows and their states [size], in a new order, in runs of `run` frames.

    The last batch of each group of shards takes the runs that are left over. Each rank gets its part of every batch.
    """

    def __init__(
        self,
        shards: Sequence[LabelledShard],
        network: Network,
        size: int,
        device: torch.device,
        most_frames: int = 0,
        ranks: Ranks = ALONE,
        run: int = 1,
    ) -> None:
        self.shards, self.device, self.window = shards, device, (network.context, network.stride)
        self.ranks, self.run = ranks, run
        self.runs = torch.tensor([np.count_nonzero(shard.states >= 0) // run for shard in shards])
        if not (total := int(self.runs.sum())):
            raise InputError("There is too little aligned speech to train a network. Give more, or use model=gmm.")
        self.share = min(most_frames / run / total, 1) if most_frames else 1
        self.size = min(max(max(size, FEWEST_IN_PART * ranks.count * (ranks.count > 1)) // run, 1), total)
        self._length = max(int(self.share * total) // self.size, 1)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        rng = np.random.default_rng(self.ranks.gathered([int(torch.randint(1 << 62, []))])[0])
        read = max(math.ceil(2 * self.share * len(self.shards)), FEWEST_SHARDS)  # a short pass does not read them all
        order = torch.from_numpy(rng.permutation(np.flatnonzero(self.runs))[:read])
        seen, given, total = 0, 0, int(self.runs[order].sum())
        for group in order.tensor_split(math.ceil(len(order) / SHARDS_SHUFFLED_TOGETHER)):
            # Each group gives its share of the batches, so that a pass has exactly as many as promised.
            seen += int(self.runs[group].sum())
            if count := len(self) * seen // total - given:
                yield from self._of_group(group.tolist(), count, rng)
            given += count

    def _of_group(
        self, group: list[int], count: int, rng: np.random.Generator
    ) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        parts, labels = zip(*map(self._on_device, group), strict=True)
        frames, states = Frames.join(parts), torch.cat(labels)
        del parts, labels
        centres = (states >= 0).nonzero()[:, 0]
        runs = centres.roll(int(rng.integers(self.run)))[: len(centres) // self.run * self.run].view(-1, self.run)
        generator = torch.Generator(self.device).manual_seed(int(rng.integers(1 << 62)))
        shuffled = runs[torch.randperm(len(runs), generator=generator, device=self.device)]
        chosen = shuffled if self.share == 1 else shuffled[: count * self.size]
        cuts = [min(self.size * n, len(chosen) - max(self.size // 2, 1) * (count - n)) for n in range(1, count)]
        for batch in chosen.tensor_split(cuts):
            own = batch[self.ranks.index % len(batch) :: self.ranks.count].flatten().contiguous()
            yield frames.windows(own, *self.window), states[own].long()

    def _on_device(self, number: int) -> tuple[Frames, torch.Tensor]:
        frames, states = self.shards[number]
        values = frames.values.to(self.device).to(fastest_dtype(self.device))
        return frames.with_values(values), torch.from_numpy(states).to(self.device)
