"""A training set with its augmented copies, which all share its alignment."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from tedasr.augmentation.perturbation import Perturbation
from tedasr.features.chain import extract
from tedasr.features.shards import open_shards, plan_shards
from tedasr.gmm.alignment import Shard
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import Artifact, File, Files
from tedasr.recipes.feature_stages import write_talks
from tedasr.recipes.module_files import load_for_inference
from tedasr.recipes.run import Run, stage
from tedasr.recipes.sources import Audio


@dataclass(frozen=True)
class Copy(Aligned):
    """Its alignment was made on the frames in `timing`, and is stretched to fit. Only the tied states then hold."""

    timing: Artifact
    perturbation: Perturbation | None

    def shards(self) -> list[tuple[Shard, np.ndarray]]:
        pairs = zip(super().shards(), open_shards(self.timing.folder), strict=True)
        return [(shard, stretched(path, timed.offsets, shard.frames.offsets)) for (shard, path), timed in pairs]

    def with_frames(self, frames: Artifact, files: Files) -> "Copy":
        return replace(self, data=replace(self.data, frames=frames, files=files))


def stretched(values: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """From utterances at the offsets `old` to the same at `new`.

    >>> stretched(np.arange(6), np.array([0, 2, 6]), np.array([0, 4, 6])).tolist()
    [0, 0, 1, 1, 3, 5]
    """
    return values[np.interp(np.arange(new[-1]) + 0.5, new, old).astype(int)]


@stage("train", version=1)
def perturbed_frames(
    run: Run, folder: Path, audio: Audio, steps: File, perturbation: Perturbation | None, beside: Artifact | None
) -> None:
    """With frames to put them `beside`, they are appended to those, in half precision since they are wide."""
    plan = plan_shards(audio.utterances)
    change = perturbation.change() if perturbation else None
    talks = extract(load_for_inference(steps.path, run.device), list(chain(*plan)), run.device, change)
    if beside:
        pairs = zip((talk for shard in open_shards(beside.folder) for talk in shard.talks()), talks, strict=True)
        talks = (own.with_values(torch.cat([own.values, new.values.cpu()], dim=1).half()) for own, new in pairs)
    write_talks(run, folder, talks, [len(shard) for shard in plan])
