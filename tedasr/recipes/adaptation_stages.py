"""The stages that adapt with the training transcripts: CMLLR for SAT, MAP, and gender."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tedasr.adaptation import cmllr
from tedasr.adaptation.gender import gender_models
from tedasr.adaptation.map import map_adapt
from tedasr.adaptation.talk import Talk
from tedasr.corpus.types import Gender
from tedasr.features.frames import Frames
from tedasr.features.shards import write_shards
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics, expectation, group_by_state
from tedasr.hmm.tree import Tree
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import File
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import GENDER_GMMS, GMM, load_gmm, save_gmm
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.transitions import tied_states
from tedasr.threads import thread_map


@stage("train", version=1)
def speaker_adapted_frames(run: Run, folder: Path, aligned: Aligned, canonical: File) -> None:
    gmm, tree, shards = load_gmm(canonical.path, run.device), aligned.hmm().tree, aligned.shards()

    def adapted() -> Iterator[Frames]:
        for shard, path in track(run.progress, run.stage_name, shards, len(shards)):
            talks = cmllr.adapt_talks(gmm, _talks(run, shard.frames, path, tree))
            yield shard.frames.with_values(Frames.pack([talk.frames.cpu() for talk in talks]).values)

    write_shards(adapted(), folder)


@stage("train", version=1)
def map_adapted(run: Run, folder: Path, aligned: Aligned, prior: File, tau: float) -> None:
    def statistics_under(gmm: Gmm) -> Statistics:
        total = Statistics.none(gmm)
        for shard, path in aligned.shards():
            blocks = group_by_state(StatePosteriors.certain(tied_states(path)), run.device)
            total += expectation(gmm, shard.frames.values.to(run.device), blocks)
        return total

    save_gmm(map_adapt(load_gmm(prior.path, run.device), statistics_under, tau), folder / GMM)


@stage("train", version=1)
def gender_dependent(
    run: Run, folder: Path, aligned: Aligned, pooled: File, tau: float, labels: list[Gender | None]
) -> None:
    tree = aligned.hmm().tree
    talks = [talk for shard, path in aligned.shards() for talk in _talks(run, shard.frames, path, tree)]
    for name, gmm in zip(
        GENDER_GMMS, gender_models(load_gmm(pooled.path, run.device), talks, labels, tau), strict=True
    ):
        save_gmm(gmm, folder / name)


def _talks(run: Run, frames: Frames, alignment: np.ndarray, tree: Tree) -> list[Talk]:
    def of_speech(pair: tuple[Frames, np.ndarray]) -> Talk:
        return Talk.of_speech(pair[0].values.to(run.device), StatePosteriors.certain(tied_states(pair[1])), tree)

    talks = list(frames.talks())
    paths = np.split(alignment, np.cumsum([len(talk.values) for talk in talks[:-1]], dtype=int))
    return list(thread_map(of_speech, zip(talks, paths, strict=True)))
