"""The stages that make feature chains, and those that put a training set's features on disk."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from tedasr.adaptation.vtln import excerpt, train_vtln
from tedasr.corpus.types import by_speaker
from tedasr.features.chain import FeatureOptions, extract, front_end, samples_of
from tedasr.features.frames import Frames
from tedasr.features.shards import open_shards, plan_shards, write_shards
from tedasr.gmm.alignment import Shard
from tedasr.recipes.cache import Artifact, File, Files
from tedasr.recipes.module_files import load_for_inference, save_module
from tedasr.recipes.progress import track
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

    def shards(self) -> list[Shard]:
        plan, stored = plan_shards(self.speech.utterances), open_shards(self.frames.folder)
        return [Shard(frames, list(chain.from_iterable(talks))) for frames, talks in zip(stored, plan, strict=True)]


@stage("train", version=1)
def plain_front_end(run: Run, folder: Path, options: FeatureOptions) -> None:
    save_module(front_end(options), folder / FEATURES)


@stage("train", version=1)
def warping_front_end(run: Run, folder: Path, plain: File, audio: Audio) -> None:
    talks = by_speaker(audio.utterances)
    chosen = talks[:: -(-len(talks) // VTLN_TALKS)]
    excerpts = list(thread_map(lambda talk: excerpt(samples_of(talk)).to(run.device), chosen))
    save_module(train_vtln(load_for_inference(plain.path, run.device), excerpts), folder / FEATURES)


@stage("train", version=1)
def frames_from_audio(run: Run, folder: Path, audio: Audio, steps: File) -> None:
    plan = plan_shards(audio.utterances)
    talks = extract(load_for_inference(steps.path, run.device), list(chain(*plan)), run.device)
    write_talks(run, folder, talks, [len(shard) for shard in plan])


@stage("train", version=1)
def frames_from_frames(run: Run, folder: Path, frames: Artifact, steps: File) -> None:
    step, shards = load_for_inference(steps.path, run.device), open_shards(frames.folder)
    talks = thread_map(lambda talk: step(talk.to(run.device)), (talk for shard in shards for talk in shard.talks()))
    write_talks(run, folder, talks, [shard.num_speakers for shard in shards])


def write_talks(run: Run, folder: Path, talks: Iterable[Frames], talks_in_shard: list[int]) -> None:
    stream = track(run.progress, run.stage_name, (talk.to("cpu") for talk in talks), sum(talks_in_shard))
    write_shards((Frames.join(list(islice(stream, count))) for count in talks_in_shard), folder)
    next(stream, None)  # lets the progress bar close
