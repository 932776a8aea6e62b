"""The stages that pretrain and train a network."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from tedasr.hmm.contexts import UNALIGNED
from tedasr.neural.batches import Batches, LabelledShard, split_held_out
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining, log_priors
from tedasr.neural.network import Bottleneck, Network, Units
from tedasr.neural.rbm import RbmOptions, stacked_rbms
from tedasr.neural.regularisation import RegularisationOptions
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
    hop: int


@stage("train", version=2)
def pretrain(
    run: Run, folder: Path, copies: list[Copy], shape: Shape, options: RbmOptions, precision: Precision
) -> None:
    shards, _ = _training_and_held_out(copies)
    network = Network(shards[0].frames.dim, states=copies[0].hmm().tree.num_states, **vars(shape))
    if options.frames:
        batches = Batches(shards, network, options.batch_size, run.device, options.frames)
        for depth, rbm in enumerate(stacked_rbms(network, options), 1):
            fit(run, rbm, 1, batches, precision=precision, label=f"layer {depth}")
    save_module(network, folder / NETWORK)


@stage("train", version=1)
def new_outputs(run: Run, folder: Path, start: File, targets: Aligned) -> None:
    """A network of another system, with a fresh layer for these tied states."""
    network = load_network(start.path)
    network.states = targets.hmm().tree.num_states
    network.output, network.log_priors = torch.nn.Linear(network.width, network.states), torch.zeros(network.states)
    save_module(network, folder / NETWORK)


@stage("train", version=2)
def cross_entropy(
    run: Run,
    folder: Path,
    copies: list[Copy],
    start: File,
    options: CrossEntropyOptions,
    acoustic_dim: int,
    precision: Precision,
    is_hybrid: bool,
) -> None:
    assert options.batch_size
    network, hmm = load_network(start.path), copies[0].hmm()
    training, held_out = _training_and_held_out(copies)
    network.log_priors = log_priors(training, network.states)
    epoch = sum(int((shard.states >= 0).sum()) for shard in training) // len(copies)
    fit(
        run,
        CrossEntropyTraining(network, options, acoustic_dim),
        options.max_epochs,
        Batches(training, network, options.batch_size, run.device, epoch),
        Batches(held_out, network, HELD_OUT_BATCH, run.device),
        precision,
        snapshot=(lambda: Snapshot(copies[0].data.files, hmm, network.for_inference(run.device)))
        if is_hybrid
        else None,
    )
    save_module(network, folder / NETWORK)


@stage("train", version=1)
def sequence_training(
    run: Run,
    folder: Path,
    aligned: Aligned,
    start: File,
    lattices: Artifact,
    options: SequenceOptions,
    regularisation: RegularisationOptions,
    dev: Trial,
    precision: Precision,
) -> None:
    network, judge = load_network(start.path), dev.judge(run)
    examples = [
        Example(frames, path, partial(load_lattice, lattices, number, index))
        for number, (shard, paths) in enumerate(aligned.shards())
        for index, (frames, path) in enumerate(zip(shard.frames, np.split(paths, shard.frames.offsets[1:-1])))
        if path[0] != UNALIGNED
    ]
    module = SequenceTraining(
        network, aligned.hmm().tree, examples, options, regularisation, lambda now: judge(now.for_inference(run.device))
    )
    fit(run, module, options.epochs, precision=precision)
    save_module(network, folder / NETWORK)


@stage("train", version=1)
def through_em(
    run: Run, folder: Path, copies: list[Copy], step: File, dim: int, options: ThroughEmOptions, precision: Precision
) -> None:
    """`step` is a tandem's branch, and `dim` the size of its acoustic features."""
    branch = load_module(step.path)
    extractor, reduction = branch.children()
    assert isinstance(extractor, Bottleneck)
    batches = Batches(
        _training_and_held_out(copies)[0], extractor.network, options.batch_size, run.device, options.frames
    )
    fit(run, ThroughEm(extractor, reduction, dim, options), 1, batches, precision=precision)  # type: ignore[arg-type]
    save_module(branch, folder / STEP)


def _training_and_held_out(copies: list[Copy]) -> tuple[list[LabelledShard], list[LabelledShard]]:
    """The same utterances are held out of every copy, and are judged as they were."""
    parts = [
        split_held_out([LabelledShard(s.frames, tied_states(path)) for s, path in each.shards()]) for each in copies
    ]
    return [shard for training, _ in parts for shard in training], parts[0][1]
