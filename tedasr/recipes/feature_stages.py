"""The stages that make feature chains, and those that put a training set's features on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import torch

from tedasr.adaptation.vtln import excerpt, train_vtln
from tedasr.augmentation.perturbation import Perturbation
from tedasr.corpus.types import by_speaker
from tedasr.extensions import Extension
from tedasr.features.chain import FeatureOptions, extract, front_end, samples_of
from tedasr.features.frames import Frames
from tedasr.features.shards import OnDemand, open_shards, plan_shards, write_shard
from tedasr.gmm.alignment import Shard
from tedasr.recipes.cache import Artifact, File, Files
from tedasr.recipes.module_files import load_for_inference, save_module
from tedasr.recipes.run import Run, stage
from tedasr.recipes.sources import Audio, Speech
from tedasr.recipes.system_files import FEATURES
from tedasr.threads import thread_map

VTLN_TALKS = 100


@dataclass(frozen=True)
class TrainingSet:
    speech: Speech
    frames: Artifact
    files: Files  # those of a system that make such frames from audio

    def shards(self) -> Sequence[Shard]:
        plan, stored = plan_shards(self.speech.utterances), open_shards(self.frames.folder)
        return OnDemand(len(plan), lambda number: Shard(stored[number], list(chain.from_iterable(plan[number]))))


@stage("train", version=1)
def plain_front_end(run: Run, folder: Path, options: FeatureOptions, steps: list[Extension]) -> None:
    """`steps` are there for the key."""
    save_module(front_end(options), folder / FEATURES)


@stage("train", version=1)
def warping_front_end(run: Run, folder: Path, plain: File, audio: Audio) -> None:
    talks = by_speaker(audio.utterances)
    chosen = talks[:: -(-len(talks) // VTLN_TALKS)]
    excerpts = list(thread_map(lambda talk: excerpt(samples_of(talk)).to(run.device), chosen))
    save_module(train_vtln(load_for_inference(plain.path, run.device), excerpts), folder / FEATURES)


@stage("train", version=2, spread=True)
def frames_from_audio(
    run: Run,
    folder: Path,
    audio: Audio,
    steps: File,
    change: Perturbation | None = None,
    beside: Artifact | None = None,
) -> None:
    """With frames to put them `beside`, they are appended to those, in half precision since they are wide."""
    plan, features = plan_shards(audio.utterances), load_for_inference(steps.path, run.device)
    changed, own = change.change() if change else None, run.ranks.own(len(plan))
    earlier = open_shards(beside.folder) if beside else None
    with run.progress(run.stage_name, sum(len(plan[number]) for number in own)) as advance:
        for number in own:
            talks, others = [], earlier[number].talks() if earlier else None
            for talk in extract(features, plan[number], run.device, changed):
                values = talk.values.cpu()
                talks.append(talk.with_values(torch.cat([next(others).values, values], 1).half() if others else values))
                advance(1)
            write_shard(Frames.join(talks), folder, number)


@stage("train", version=1, spread=True)
def frames_from_frames(run: Run, folder: Path, frames: Artifact, steps: File) -> None:
    step = load_for_inference(steps.path, run.device)
    for number, shard in run.own(open_shards(frames.folder)):
        talks = thread_map(lambda talk: step(talk.to(run.device)).to("cpu"), shard.talks())
        write_shard(Frames.join(list(talks)), folder, number)
