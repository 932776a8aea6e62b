"""The stages that make the branches of a feature chain: networks and encoders, each with a learnt reduction."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from tedasr.corpus.types import Utterance, by_speaker, hours
from tedasr.features.affine import Affine
from tedasr.features.chain import Append, Beside, extract
from tedasr.features.frames import Frames
from tedasr.gmm.hlda import lda, with_unit_variance
from tedasr.gmm.scatter import gather_scatter
from tedasr.gmm.statistics import group_aligned
from tedasr.neural.encoder import Encoder
from tedasr.neural.network import Bottleneck, PhonePosteriors
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import File
from tedasr.recipes.module_files import load_for_inference, load_module, save_module
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import STEP, load_network
from tedasr.search.transitions import tied_states
from tedasr.threads import thread_map

SAMPLE_HOURS = 1.0  # from which a reduction is learnt


class Outputs(StrEnum):
    bottleneck = "bottleneck"  # or, of a network that has none, the last hidden layer
    posteriors = "posteriors"  # of monophones


@dataclass(frozen=True)
class PretrainedLayers:
    name: str
    revision: str | None
    layers: list[int]


@stage("train", version=1)
def network_branch(run: Run, folder: Path, aligned: Aligned, network: File, outputs: Outputs, dim: int) -> None:
    """The network's outputs, decorrelated."""
    extractor, tree = Bottleneck(load_network(network.path)), aligned.hmm().tree
    if outputs == Outputs.posteriors:
        extractor = PhonePosteriors(extractor.network, len(tree.lengths))
        extractor.phone_of_state.copy_(torch.from_numpy(tree.phones))
    save_module(extractor, folder / STEP)
    fast, talks = load_for_inference(folder / STEP, run.device), _sample(aligned)
    features = thread_map(lambda talk: fast(talk.frames.to(run.device)), talks)
    save_module(nn.Sequential(extractor, _reduction(run, aligned, features, talks, dim)), folder / STEP)


@stage("train", version=1)
def encoder_branch(run: Run, folder: Path, aligned: Aligned, source: PretrainedLayers, shift: float, dim: int) -> None:
    encoder, talks = Encoder(source.name, source.revision, source.layers, shift), _sample(aligned)
    features = extract(encoder, [talk.utterances for talk in talks], run.device)
    encoder.reduction = _reduction(run, aligned, track(run.progress, run.stage_name, features, len(talks)), talks, dim)
    save_module(encoder, folder / STEP)


@stage("train", version=1)
def bridge(run: Run, folder: Path, aligned: Aligned, features: File, further: File | None) -> None:
    """From our frames to those that another system's network expects, by least squares. Adaptation carries over."""
    talks, steps = _sample(aligned), load_for_inference(features.path, run.device)
    theirs = torch.cat([each.values.cpu() for each in extract(steps, [talk.utterances for talk in talks], run.device)])
    ours = torch.cat([frames.values for _, frames, _ in talks])
    centred = ours - ours.mean(0)
    matrix = torch.linalg.lstsq((centred.T @ centred).double(), (centred.T @ theirs).double()).solution.T.float()
    matrix *= (theirs.std(0) / (centred @ matrix.T).std(0))[:, None]  # regression shrinks
    step = Affine.standardising(matrix, ours.mean(0))
    step.offset += theirs.mean(0)
    save_module(nn.Sequential(step, *([load_module(further.path)] if further else [])), folder / STEP)


@stage("train", version=1)
def appended(run: Run, folder: Path, branches: list[list[File]]) -> None:
    """The step that appends each branch's output to its input. A branch is steps in a row."""
    chains = (nn.Sequential(*(load_module(step.path) for step in branch)) for branch in branches)
    save_module(Append(Beside(*chains)), folder / STEP)


@stage("train", version=1)
def chained(run: Run, folder: Path, steps: list[File]) -> None:
    save_module(nn.Sequential(*(load_module(step.path) for step in steps)), folder / STEP)


class _Excerpt(NamedTuple):
    utterances: list[Utterance]
    frames: Frames
    states: np.ndarray


def _sample(aligned: Aligned) -> list[_Excerpt]:
    """The first utterances of many talks."""
    utterances = aligned.data.speech.utterances
    share, sample = min(SAMPLE_HOURS / hours(utterances), 1), []
    talks = chain.from_iterable(shard.frames.labelled_talks(path) for shard, path in aligned.shards())
    for number, (said, (talk, path)) in enumerate(zip(by_speaker(utterances), talks, strict=True)):
        if count := int(share * len(talk) + number * 0.618 % 1):
            frames = Frames.pack([talk[index].float() for index in range(count)])
            sample.append(_Excerpt(said[:count], frames, tied_states(path[: len(frames.values)])))
    return sample


def _reduction(run: Run, aligned: Aligned, features: Iterable[Frames], talks: list[_Excerpt], dim: int) -> Affine:
    """LDA, scaled to unit variance."""
    blocks = (group_aligned(states, run.device) for _, _, states in talks)
    labelled = (pair for pair in zip(features, blocks, strict=True) if len(pair[1].states))
    scatter = gather_scatter(labelled, aligned.hmm().tree.num_states, 0)
    matrix = lda(scatter)[:dim]
    return Affine.standardising(with_unit_variance(matrix, scatter), scatter.sums.sum(0) / scatter.counts.sum())
