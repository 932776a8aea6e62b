"""The stages that pretrain and train a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from tedasr.extensions import Extension, registered
from tedasr.features.shards import OnDemand
from tedasr.hmm.contexts import UNALIGNED
from tedasr.neural.batches import Batches, LabelledShard, part_of
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining, log_priors
from tedasr.neural.lattice_free import RUN, LatticeFreeOptions, LatticeFreeTraining, StateBigram
from tedasr.neural.network import Bottleneck, Network, Units
from tedasr.neural.rbm import RbmOptions, stacked_rbms
from tedasr.neural.sequence import Example, SequenceOptions, SequenceTraining
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import Artifact, File
from tedasr.recipes.copies import Copy
from tedasr.recipes.evaluation_stages import Trial
from tedasr.recipes.fitting import Precision, fit
from tedasr.recipes.lattice_stages import load_lattice
from tedasr.recipes.module_files import load_module, save_module
from tedasr.recipes.run import Run, Snapshot, stage
from tedasr.recipes.system_files import NETWORK, STEP, load_network
from tedasr.search.transitions import tied_states
from tedasr.tandem.through_em import ThroughEm, ThroughEmOptions

HELD_OUT_BATCH = 2048


@dataclass(frozen=True)
class Shape:
    context: int  # frames on each side, of which every `stride`th is taken
    layers: int
    width: int
    bottleneck: int
    units: Units
    stride: int
    normalised: bool
    rank: int


@dataclass(frozen=True)
class Lesson:
    copies: list[Copy]  # the original first
    options: CrossEntropyOptions
    acoustic_dim: int  # a frame's first values; the rest come from other networks
    precision: Precision


@stage("train", version=3, spread=True)
def pretrain(
    run: Run,
    folder: Path,
    copies: list[Copy],
    own: Extension | None,
    shape: Shape,
    options: RbmOptions,
    precision: Precision,
) -> None:
    """A user's `own` network is not pretrained, since its layers may be anything."""
    shards = _labelled(copies)
    kind = registered(own.name) if own else Network
    network = kind(shards[0].frames.dim, states=copies[0].hmm().tree.num_states, **vars(shape))
    if options.frames and not own:
        batches = Batches(shards, network, options.batch_size, run.device, options.frames, run.ranks)
        for depth, rbm in enumerate(stacked_rbms(network, options), 1):
            fit(run, rbm, 1, batches, precision=precision, label=f"layer {depth}")
    _save(run, network, folder / NETWORK)


@stage("train", version=1)
def new_outputs(run: Run, folder: Path, start: File, targets: Aligned) -> None:
    """A network of another system, with a fresh layer for these tied states."""
    network = load_network(start.path)
    network.renew_outputs(targets.hmm().tree.num_states)
    save_module(network, folder / NETWORK)


@stage("train", version=3, spread=True)
def cross_entropy(run: Run, folder: Path, lesson: Lesson, start: File, is_hybrid: bool) -> None:
    network = load_network(start.path)
    network.log_priors = log_priors(_labelled(lesson.copies), network.states)
    _train(run, folder, lesson, CrossEntropyTraining(network, lesson.options, lesson.acoustic_dim), 1, is_hybrid)


@stage("train", version=1, spread=True)
def lattice_free_mmi(run: Run, folder: Path, lesson: Lesson, start: File, own: LatticeFreeOptions) -> None:
    original = lesson.copies[0]
    bigram = StateBigram.estimate((tied_states(path) for _, path in original.shards()), original.hmm(), run.device)
    assert lesson.options.batch_size
    size = 2 * lesson.options.batch_size  # the frames of a run are much alike
    options = replace(lesson.options, max_epochs=own.epochs, rate=own.rate, batch_size=size)
    module = LatticeFreeTraining(load_network(start.path), options, lesson.acoustic_dim, bigram, own)
    _train(run, folder, lesson, module, RUN, is_hybrid=True)


def _train(
    run: Run, folder: Path, lesson: Lesson, module: CrossEntropyTraining, in_a_row: int, is_hybrid: bool
) -> None:
    """The same utterances are held out of every copy, and are judged as they were."""
    network, options, original = module.network, module.options, lesson.copies[:1]
    assert options.batch_size
    epoch = sum(int(np.count_nonzero(shard.states >= 0)) for shard in _labelled(original))

    def snapshot() -> Snapshot:
        return Snapshot(original[0].data.files, original[0].hmm(), network.for_inference(run.device))

    training = Batches(_labelled(lesson.copies), network, options.batch_size, run.device, epoch, run.ranks, in_a_row)
    held_out = Batches(_labelled(original, held_out=True), network, HELD_OUT_BATCH, run.device, 0, run.ranks)
    fit(run, module, options.max_epochs, training, held_out, lesson.precision, snapshot if is_hybrid else None)
    _save(run, network, folder / NETWORK)


@stage("train", version=4, spread=True)
def sequence_training(
    run: Run, folder: Path, lesson: Lesson, start: File, lattices: Artifact, options: SequenceOptions, dev: Trial
) -> None:
    """On the lesson's original alone, which the lattices are of."""
    network, judge, aligned = load_network(start.path), dev.judge(run), lesson.copies[0]
    examples = [
        Example(frames, path, partial(load_lattice, lattices, number, index))
        for number, (shard, paths) in enumerate(aligned.shards())
        for index, (frames, path) in enumerate(zip(shard.frames, shard.frames.split(paths)))
        if path[0] != UNALIGNED
    ]
    module = SequenceTraining(
        network,
        aligned.hmm().tree,
        examples,
        options,
        lesson.options.regularisation,
        lesson.acoustic_dim,
        lambda now: judge(now.for_inference(run.device)),
    )
    fit(run, module, options.epochs, precision=lesson.precision)
    network.load_state_dict(module.best_weights)
    _save(run, network, folder / NETWORK)


@stage("train", version=2, spread=True)
def through_em(
    run: Run, folder: Path, copies: list[Copy], step: File, dim: int, options: ThroughEmOptions, precision: Precision
) -> None:
    """`step` is a tandem's branch, and `dim` the size of its acoustic features."""
    branch = load_module(step.path)
    extractor, reduction = branch.children()
    assert isinstance(extractor, Bottleneck)
    batches = Batches(_labelled(copies), extractor.network, options.batch_size, run.device, options.frames, run.ranks)
    fit(run, ThroughEm(extractor, reduction, dim, options), 1, batches, precision=precision)  # type: ignore[arg-type]
    _save(run, branch, folder / STEP)


@stage("train", version=1)
def averaged(run: Run, folder: Path, trained: File, earlier: File, share: float) -> None:
    """Weights on the line between two of one training generalise better than its last."""
    network, before = load_network(trained.path), load_network(earlier.path).state_dict()
    for name, weights in network.state_dict().items():
        if weights.is_floating_point():
            weights.lerp_(before[name], share)
    save_module(network, folder / NETWORK)


@stage("train", version=1)
def with_hop(run: Run, folder: Path, trained: File, hop: int) -> None:
    network = load_network(trained.path)
    network.hop = hop
    save_module(network, folder / NETWORK)


def _labelled(copies: list[Copy], held_out: bool = False) -> Sequence[LabelledShard]:
    each = [copy.shards() for copy in copies]

    def labelled(number: int) -> LabelledShard:
        shard, path = each[number // len(each[0])][number % len(each[0])]
        return part_of(LabelledShard(shard.frames, tied_states(path)), held_out)

    return OnDemand(sum(map(len, each)), labelled)


def _save(run: Run, module: torch.nn.Module, path: Path) -> None:
    if run.ranks.leads:
        save_module(module, path)
