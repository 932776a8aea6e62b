"""The stages that adapt with the training transcripts: CMLLR for SAT, MAP, and gender."""

from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path

import numpy as np
import torch

from tedasr.adaptation import cmllr
from tedasr.adaptation.gender import gender_models
from tedasr.adaptation.map import map_adapt
from tedasr.adaptation.talk import Talk
from tedasr.corpus.types import Gender
from tedasr.features.frames import Frames
from tedasr.features.shards import open_shards, write_shard
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics, expectation, group_aligned
from tedasr.gmm.update import maximisation
from tedasr.hmm.tree import Tree
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import File
from tedasr.recipes.feature_stages import TrainingSet
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import CANONICAL, GENDER_GMMS, GMM, HMM, load_gmm, save_gmm, save_hmm
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.transitions import tied_states
from tedasr.threads import thread_map


@stage("train", version=2, spread=True)
def speaker_adapted_frames(run: Run, folder: Path, aligned: Aligned, given_target: File | None, rounds: int) -> None:
    """With no target given, one is learnt with the transforms, the two refined in turn. It is left with the frames."""
    tree, shards = aligned.hmm().tree, aligned.shards()
    transforms: dict[int, torch.Tensor] = {}

    def adapted(target: Gmm | None) -> Iterator[tuple[int, Frames, list[Talk]]]:
        for number, (shard, path) in run.own(shards):
            talks = _talks(run, shard.frames, path, tree)
            if target:
                transforms[number] = cmllr.estimate_transforms(target, talks, transforms.get(number))
                talks = cmllr.transformed(talks, transforms[number])
            yield number, shard.frames, talks

    target = load_gmm(given_target.path, run.device) if given_target else None
    for _ in range(0 if target else rounds):
        flat = Gmm.flat(tree.num_states, shards[0][0].frames[0].to(run.device))
        sums = (talk.statistics(flat) for _, _, talks in adapted(target) for talk in talks)
        target = maximisation(flat, _total(run, flat, sums))
    assert target
    if run.ranks.leads:
        save_gmm(target, folder / CANONICAL)
    for number, frames, talks in adapted(target):
        write_shard(frames.with_values(torch.cat([talk.frames.cpu() for talk in talks])), folder, number)


@stage("train", version=2, spread=True)
def first_pass_model(run: Run, folder: Path, aligned: Aligned, unadapted: TrainingSet) -> None:
    """The Gaussians of a speaker-adapted model, as they lie among the frames before adaptation."""
    gmm = load_gmm(aligned.alignment.folder / GMM, run.device)
    statistics = _statistics(run, aligned, gmm, unadapted)
    if run.ranks.leads:
        save_gmm(maximisation(gmm, statistics), folder / GMM)
        save_hmm(aligned.hmm(), folder / HMM)


@stage("train", version=2, spread=True)
def map_adapted(run: Run, folder: Path, aligned: Aligned, prior: File, tau: float) -> None:
    gmm = map_adapt(load_gmm(prior.path, run.device), partial(_statistics, run, aligned), tau)
    if run.ranks.leads:
        save_gmm(gmm, folder / GMM)


def _statistics(run: Run, aligned: Aligned, gmm: Gmm, observed: TrainingSet | None = None) -> Statistics:
    others = open_shards(observed.frames.folder) if observed else None

    def parts() -> Iterator[Statistics]:
        for number, (shard, path) in run.own(aligned.shards()):
            blocks = group_aligned(tied_states(path), run.device)
            summed = others[number].values.to(run.device) if others else None
            yield expectation(gmm, shard.frames.values.to(run.device), blocks, summed)

    return _total(run, gmm, parts())


def _total(run: Run, gmm: Gmm, own: Iterator[Statistics]) -> Statistics:
    return reduce(Statistics.with_shard, own, Statistics.none(gmm)).over(run.ranks)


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

    return list(thread_map(of_speech, frames.labelled_talks(alignment)))
