"""Aligning a training set, and what is read off its alignment: the tree, a projection, and the lexicon's usage."""

import json
from collections.abc import Iterable, Iterator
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
from tedasr.recipes.progress import track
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

    def shards(self) -> list[tuple[Shard, np.ndarray]]:
        paths = sorted(self.alignment.folder.glob("alignment-*.npy"))
        return list(zip(self.data.shards(), (np.load(path, mmap_mode="c") for path in paths), strict=True))


def save_alignments(alignments: Iterable[np.ndarray], hmm: Hmm, folder: Path) -> None:
    save_hmm(hmm, folder / HMM)
    for number, alignment in enumerate(alignments):
        np.save(folder / f"alignment-{number:05}.npy", alignment)


@stage("train", version=1)
def align(
    run: Run, folder: Path, data: TrainingSet, setup: AlignmentSetup, model: Artifact, network: File | None = None
) -> None:
    """With the HMMs of `model`, and its GMM or else a network."""
    hmm, aligner = load_hmm(model.folder / HMM), setup.aligner(run, data)
    scorer = load_for_search(network.path, run.device) if network else load_gmm(model.folder / GMM, run.device)
    aligned = 0

    def alignments() -> Iterator[np.ndarray]:
        nonlocal aligned
        for shard in track(run.progress, run.stage_name, shards := data.shards(), len(shards)):
            paths = list(aligner.align(shard, hmm, scorer))
            aligned += sum(path[0] != UNALIGNED for path in paths)
            yield np.concatenate(paths)

    save_alignments(alignments(), hmm, folder)
    if aligned < 2:
        raise InputError("Almost no utterance aligns with its transcript. Check that they belong to the audio.")


@stage("train", version=1)
def tree(run: Run, folder: Path, aligned: Aligned, states: int, frames_per_state: int) -> None:
    """A new tree, and the alignment in its states."""
    old, shards = aligned.hmm().tree, [(shard.frames, path) for shard, path in aligned.shards()]
    new = grow_tree(gather_moments(old, shards), old.lengths, states, frames_per_state)
    save_alignments(
        (convert_alignment(path, frames.offsets, old, new) for frames, path in shards), Hmm.untrained(new), folder
    )


@stage("train", version=1)
def projection(run: Run, folder: Path, aligned: Aligned, options: FeatureOptions) -> None:
    """Learnt from speech alone. It writes the step, and the whole chain that ends with it."""
    classes, shards = aligned.hmm().tree, aligned.shards()
    dim = shards[0][0].frames.dim
    spliced = options.projection == ProjectionKind.lda
    inputs, context = (dim // (options.deltas + 1), options.splice) if spliced else (dim, 0)
    kept = min(options.dim, inputs * (2 * context + 1))

    def speech() -> Iterator[tuple[Frames, Blocks]]:
        for shard, path in shards:
            posteriors = StatePosteriors.certain(tied_states(path))
            blocks = group_by_state(posteriors.scaled(classes.is_speech[posteriors.states]), run.device)
            yield shard.frames.with_values(shard.frames.values[:, :inputs].contiguous()).to(run.device), blocks

    if spliced:
        first = lda(gather_scatter(speech(), classes.num_states, context))[:kept]
    else:
        first = torch.eye(dim, dtype=torch.float64, device=run.device)
    scatter = gather_scatter(speech(), classes.num_states, context, first)
    step = Project(inputs, context, kept)
    step.matrix.copy_(with_unit_variance(hlda(scatter, kept)[:kept], scatter) @ first)
    save_module(step, folder / PROJECTION)
    save_module(nn.Sequential(load_module(aligned.data.files[FEATURES].path), step), folder / FEATURES)


@stage("train", version=1)
def usage(run: Run, folder: Path, aligned: Aligned, dictionary: Dictionary, with_probabilities: bool) -> None:
    utterances = (
        (transcript, path)
        for shard, paths in aligned.shards()
        for transcript, path in zip(shard.transcripts, np.split(paths, shard.frames.offsets[1:-1]), strict=True)
        if path[0] != UNALIGNED
    )
    found = estimate_usage(utterances, dictionary.lexicon, aligned.hmm().tree)
    (folder / USAGE).write_text(json.dumps(vars(found) if with_probabilities else {"events": found.events}))
