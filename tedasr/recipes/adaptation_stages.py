"""The stages that adapt with the training transcripts: CMLLR for SAT, MAP, and gender."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from tedasr.adaptation import cmllr
from tedasr.adaptation.gender import gender_models
from tedasr.adaptation.map import map_adapt
from tedasr.adaptation.talk import Talk
from tedasr.corpus.types import Gender
from tedasr.features.frames import Frames
from tedasr.features.shards import write_shards
from tedasr.gmm.alignment import Shard
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics, expectation, group_by_state
from tedasr.gmm.update import maximisation
from tedasr.hmm.tree import Tree
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import File
from tedasr.recipes.feature_stages import TrainingSet
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import CANONICAL, GENDER_GMMS, GMM, HMM, load_gmm, save_gmm, save_hmm
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.transitions import tied_states
from tedasr.threads import thread_map


@stage("train", version=1)
def speaker_adapted_frames(run: Run, folder: Path, aligned: Aligned, given_target: File | None, rounds: int) -> None:
    """With no target given, one is learnt with the transforms, the two refined in turn. It is left with the frames."""
    tree, shards = aligned.hmm().tree, aligned.shards()
    transforms: list[torch.Tensor | None] = [None] * len(shards)

    def adapted(target: Gmm | None) -> Iterator[tuple[Shard, list[Talk]]]:
        for number, (shard, path) in enumerate(track(run.progress, run.stage_name, shards, len(shards))):
            talks = _talks(run, shard.frames, path, tree)
            if target:
                transforms[number] = found = cmllr.estimate_transforms(target, talks, transforms[number])
                talks = cmllr.transformed(talks, found)
            yield shard, talks

    target = load_gmm(given_target.path, run.device) if given_target else None
    for _ in range(0 if target else rounds):
        flat = Gmm.flat(tree.num_states, shards[0][0].frames[0].to(run.device))
        sums = (talk.statistics(flat) for _, talks in adapted(target) for talk in talks)
        target = maximisation(flat, sum(sums, Statistics.none(flat)))
    assert target
    save_gmm(target, folder / CANONICAL)
    values = ((shard, torch.cat([talk.frames.cpu() for talk in talks])) for shard, talks in adapted(target))
    write_shards((shard.frames.with_values(frames) for shard, frames in values), folder)


@stage("train", version=1)
def first_pass_model(run: Run, folder: Path, aligned: Aligned, unadapted: TrainingSet) -> None:
    """The Gaussians of a speaker-adapted model, as they lie among the frames before adaptation."""
    gmm = load_gmm(aligned.alignment.folder / GMM, run.device)
    total = Statistics.none(gmm)
    for (shard, path), raw in zip(aligned.shards(), unadapted.shards(), strict=True):
        blocks = group_by_state(StatePosteriors.certain(tied_states(path)), run.device)
        total += expectation(gmm, shard.frames.values.to(run.device), blocks, raw.frames.values.to(run.device))
    save_gmm(maximisation(gmm, total), folder / GMM)
    save_hmm(aligned.hmm(), folder / HMM)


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
