"""The stages that make the branches of a feature chain: networks and encoders, each with a learnt reduction."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import nn

from tedasr.corpus.types import by_speaker, hours
from tedasr.features.affine import Affine
from tedasr.features.chain import Append, Beside, extract
from tedasr.features.frames import Frames
from tedasr.gmm.hlda import lda, with_unit_variance
from tedasr.gmm.scatter import gather_scatter
from tedasr.gmm.statistics import group_by_state
from tedasr.neural.encoder import Encoder
from tedasr.neural.network import Bottleneck, PhonePosteriors
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import File
from tedasr.recipes.module_files import load_for_inference, load_module, save_module
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import STEP, load_network
from tedasr.search.posteriors import StatePosteriors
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
    features = thread_map(lambda talk: fast(talk[1].to(run.device)), talks)
    save_module(nn.Sequential(extractor, _reduction(run, aligned, features, talks, dim)), folder / STEP)


@stage("train", version=1)
def encoder_branch(run: Run, folder: Path, aligned: Aligned, source: PretrainedLayers, shift: float, dim: int) -> None:
    encoder, talks = Encoder(source.name, source.revision, source.layers, shift), _sample(aligned)
    utterances = by_speaker(aligned.data.speech.utterances)
    features = extract(encoder, [utterances[number][: len(frames)] for number, frames, _ in talks], run.device)
    encoder.reduction = _reduction(run, aligned, track(run.progress, run.stage_name, features, len(talks)), talks, dim)
    save_module(encoder, folder / STEP)


@stage("train", version=1)
def bridge(run: Run, folder: Path, aligned: Aligned, features: File, further: File | None) -> None:
    """From our frames to those that another system's network expects, by least squares. Adaptation carries over."""
    talks, utterances = _sample(aligned), by_speaker(aligned.data.speech.utterances)
    chosen = [utterances[number][: len(frames)] for number, frames, _ in talks]
    theirs = torch.cat(
        [each.values.cpu() for each in extract(load_for_inference(features.path, run.device), chosen, run.device)]
    )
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


def _sample(aligned: Aligned) -> list[tuple[int, Frames, np.ndarray]]:
    """The first utterances of many talks: each talk's number, its frames and their tied states."""
    share, sample = min(SAMPLE_HOURS / hours(aligned.data.speech.utterances), 1), []
    talks = chain.from_iterable(
        zip(talks := list(shard.frames.talks()), np.split(path, np.cumsum([len(talk.values) for talk in talks])))
        for shard, path in aligned.shards()
    )
    for number, (talk, path) in enumerate(talks):
        if count := int(share * len(talk) + number * 0.618 % 1):
            frames = Frames.pack([talk[index].float() for index in range(count)])
            sample.append((number, frames, tied_states(path[: len(frames.values)])))
    return sample


def _reduction(
    run: Run, aligned: Aligned, features: Iterable[Frames], talks: list[tuple[int, Frames, np.ndarray]], dim: int
) -> Affine:
    """LDA, scaled to unit variance."""
    blocks = (group_by_state(StatePosteriors.certain(states), run.device) for _, _, states in talks)
    labelled = (pair for pair in zip(features, blocks, strict=True) if len(pair[1].states))
    scatter = gather_scatter(labelled, aligned.hmm().tree.num_states, 0)
    matrix = lda(scatter)[:dim]
    return Affine.standardising(with_unit_variance(matrix, scatter), scatter.sums.sum(0) / scatter.counts.sum())
