"""A training set with its augmented copies, which all share its alignment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tedasr.augmentation.perturbation import Perturbation
from tedasr.features.shards import OnDemand, open_shards
from tedasr.gmm.alignment import Shard
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import Artifact, Files


@dataclass(frozen=True)
class Copy(Aligned):
    """Its alignment was made on the frames in `timing`, and is stretched to fit. Only the tied states then hold."""

    timing: Artifact
    perturbation: Perturbation | None

    def shards(self) -> Sequence[tuple[Shard, np.ndarray]]:
        shards, timed = super().shards(), open_shards(self.timing.folder)

        def fitted(number: int) -> tuple[Shard, np.ndarray]:
            shard, path = shards[number]
            return shard, stretched(path, timed[number].offsets, shard.frames.offsets)

        return OnDemand(len(shards), fitted)

    def with_frames(self, frames: Artifact, files: Files) -> "Copy":
        return replace(self, data=replace(self.data, frames=frames, files=files))


def stretched(values: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """From utterances at the offsets `old` to the same at `new`.

    >>> stretched(np.arange(6), np.array([0, 2, 6]), np.array([0, 4, 6])).tolist()
    [0, 0, 1, 1, 3, 5]
    """
    return values[np.interp(np.arange(new[-1]) + 0.5, new, old).astype(int)]
