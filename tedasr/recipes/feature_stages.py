"""The stages that put a training set's features on disk, each with the chain that makes them from audio."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import torch
from torch import nn

from tedasr.features.chain import Append, FeatureOptions, extract, front_end
from tedasr.features.frames import Frames
from tedasr.features.normalisation import Normalise
from tedasr.features.shards import open_shards, plan_shards, write_shards
from tedasr.gmm.alignment import Shard
from tedasr.neural.network import Bottleneck
from tedasr.recipes import system_files
from tedasr.recipes.cache import Artifact
from tedasr.recipes.module_files import for_inference, load_module, save_module
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.sources import Audio, Speech
from tedasr.threads import thread_map


@dataclass(frozen=True)
class TrainingSet:
    speech: Speech
    features: Artifact

    def shards(self) -> list[Shard]:
        plan = plan_shards(self.speech.utterances)
        stored = open_shards(self.features.folder)
        return [Shard(frames, list(chain.from_iterable(talks))) for frames, talks in zip(stored, plan, strict=True)]

    def chain(self, device: torch.device) -> nn.Module:
        return for_inference(load_module(self.features.folder / system_files.FEATURES), device)


@stage("train", version=1)
def cepstral_features(run: Run, folder: Path, audio: Audio, options: FeatureOptions) -> None:
    steps = front_end(options)
    save_module(steps, folder / system_files.FEATURES)
    plan = plan_shards(audio.utterances)
    talks = extract(steps.to(run.device), chain.from_iterable(plan), run.device)
    _write(run, folder, talks, [len(shard) for shard in plan])


@stage("train", version=1)
def with_bottleneck_features(run: Run, folder: Path, features: Artifact, network: Artifact) -> None:
    step = Append(Bottleneck(system_files.load_network(network.folder)), Normalise())
    _extend(run, folder, features, step)


def _extend(run: Run, folder: Path, features: Artifact, step: nn.Module) -> None:
    """Take stored features one step further."""
    save_module(
        nn.Sequential(*load_module(features.folder / system_files.FEATURES).children(), step),
        folder / system_files.FEATURES,
    )
    step = for_inference(step, run.device)
    shards = open_shards(features.folder)
    talks = thread_map(lambda talk: step(talk.to(run.device)), (talk for shard in shards for talk in shard.talks()))
    _write(run, folder, talks, [shard.num_speakers for shard in shards])


def _write(run: Run, folder: Path, talks: Iterable[Frames], talks_in_shard: list[int]) -> None:
    stream = track(run.progress, run.stage_name, (talk.to("cpu") for talk in talks), sum(talks_in_shard))
    write_shards((Frames.join(list(islice(stream, count))) for count in talks_in_shard), folder)
    next(stream, None)  # lets the progress bar close
