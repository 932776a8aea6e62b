"""Aligning a training set, and what is read off its alignment: the tree, a projection, and the lexicon's usage."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import nn

from tedasr.errors import InputError
from tedasr.features.chain import FeatureOptions, ProjectionKind
from tedasr.features.frames import Frames
from tedasr.features.projection import Project
from tedasr.features.shards import OnDemand
from tedasr.gmm.alignment import Aligner, Shard
from tedasr.gmm.hlda import hlda, lda, with_unit_variance
from tedasr.gmm.scatter import gather_scatter
from tedasr.gmm.statistics import Blocks, group_by_state
from tedasr.graphs.usage import estimate_usage
from tedasr.hmm.clustering import grow_tree
from tedasr.hmm.contexts import UNALIGNED, convert_alignment
from tedasr.hmm.model import Hmm
from tedasr.hmm.moments import gather_moments
from tedasr.recipes.cache import Artifact, File
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.feature_stages import TrainingSet
from tedasr.recipes.module_files import load_module, save_module
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import FEATURES, GMM, HMM, USAGE, load_for_search, load_gmm, load_hmm, save_hmm
from tedasr.search.engine import AlignOptions
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.selection import EngineName, choose_engine
from tedasr.search.transitions import tied_states

PROJECTION = "projection.safetensors"


@dataclass(frozen=True)
class AlignmentSetup:
    dictionary: Dictionary
    options: AlignOptions
    engine: EngineName

    def aligner(self, run: Run, data: TrainingSet) -> Aligner:
        lexicon = self.dictionary.lexicon.restricted(chain.from_iterable(data.speech.sentences))
        return Aligner(choose_engine(self.engine, run.device), lexicon, self.options, run.device)


@dataclass(frozen=True)
class Aligned:
    """A training set, and a stage that holds an alignment of its speech with the HMMs that it is in."""

    data: TrainingSet
    alignment: Artifact

    def hmm(self) -> Hmm:
        return load_hmm(self.alignment.folder / HMM)

    def shards(self) -> Sequence[tuple[Shard, np.ndarray]]:
        shards, folder = self.data.shards(), self.alignment.folder
        return OnDemand(len(shards), lambda n: (shards[n], np.load(_alignment_path(folder, n), mmap_mode="c")))


def save_alignments(run: Run, own: Iterable[tuple[int, np.ndarray]], hmm: Hmm, folder: Path) -> None:
    if run.ranks.leads:
        save_hmm(hmm, folder / HMM)
    for number, alignment in own:
        np.save(_alignment_path(folder, number), alignment)


def _alignment_path(folder: Path, number: int) -> Path:
    return folder / f"alignment-{number:05}.npy"


@stage("train", version=1, spread=True)
def align(
    run: Run, folder: Path, data: TrainingSet, setup: AlignmentSetup, model: Artifact, network: File | None = None
) -> None:
    """With the HMMs of `model`, and its GMM or else a network."""
    hmm, aligner = load_hmm(model.folder / HMM), setup.aligner(run, data)
    scorer = load_for_search(network.path, run.device) if network else load_gmm(model.folder / GMM, run.device)
    aligned = torch.zeros((), dtype=torch.int64)

    def alignments() -> Iterator[tuple[int, np.ndarray]]:
        for number, shard in run.own(data.shards()):
            paths = list(aligner.align(shard, hmm, scorer))
            aligned.add_(sum(path[0] != UNALIGNED for path in paths))
            yield number, np.concatenate(paths)

    save_alignments(run, alignments(), hmm, folder)
    if run.ranks.total(aligned) < 2:
        raise InputError("Almost no utterance aligns with its transcript. Check that they belong to the audio.")


@stage("train", version=2, spread=True)
def tree(run: Run, folder: Path, aligned: Aligned, states: int, frames_per_state: int) -> None:
    """A new tree, and the alignment in its states."""
    old, shards = aligned.hmm().tree, aligned.shards()
    moments = gather_moments(old, ((shard.frames, path) for _, (shard, path) in run.own(shards)), run.ranks)
    new = grow_tree(moments, old.lengths, states, frames_per_state)
    converted = ((n, convert_alignment(path, shard.frames.offsets, old, new)) for n, (shard, path) in run.own(shards))
    save_alignments(run, converted, Hmm.untrained(new), folder)


@stage("train", version=3, spread=True)
def projection(run: Run, folder: Path, aligned: Aligned, options: FeatureOptions) -> None:
    """Learnt from speech alone. It writes the step, and the whole chain that ends with it."""
    classes, shards = aligned.hmm().tree, aligned.shards()
    dim = shards[0][0].frames.dim
    spliced = options.projection == ProjectionKind.lda
    inputs, context = (dim // (options.deltas + 1), options.splice) if spliced else (dim, 0)
    kept = min(options.dim, inputs * (2 * context + 1))

    def speech() -> Iterator[tuple[Frames, Blocks]]:
        for _, (shard, path) in run.own(shards):
            posteriors = StatePosteriors.certain(tied_states(path))
            blocks = group_by_state(posteriors.scaled(classes.is_speech[posteriors.states]), run.device)
            yield shard.frames.with_values(shard.frames.values[:, :inputs].contiguous()).to(run.device), blocks

    if spliced:
        first = lda(gather_scatter(speech(), classes.num_states, context, ranks=run.ranks))[:kept].to(run.device)
    else:
        first = torch.eye(dim, dtype=torch.float64, device=run.device)
    scatter = gather_scatter(speech(), classes.num_states, context, first, run.ranks)
    if not run.ranks.leads:
        return
    step = Project(inputs, context, kept)
    step.matrix.copy_(with_unit_variance(hlda(scatter, kept)[:kept], scatter) @ first)
    save_module(step, folder / PROJECTION)
    save_module(nn.Sequential(load_module(aligned.data.files[FEATURES].path), step), folder / FEATURES)


@stage("train", version=1)
def usage(run: Run, folder: Path, aligned: Aligned, dictionary: Dictionary, with_probabilities: bool) -> None:
    utterances = (
        (transcript, path)
        for shard, paths in aligned.shards()
        for transcript, path in zip(shard.transcripts, shard.frames.split(paths), strict=True)
        if path[0] != UNALIGNED
    )
    found = estimate_usage(utterances, dictionary.lexicon, aligned.hmm().tree)
    (folder / USAGE).write_text(json.dumps(vars(found) if with_probabilities else {"events": found.events}))
