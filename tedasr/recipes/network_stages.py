"""The stages that pretrain and train a network."""

from dataclasses import dataclass
from pathlib import Path

from tedasr.neural.batches import Batches, LabelledShard, split_held_out
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining, log_priors
from tedasr.neural.network import Network
from tedasr.neural.rbm import RbmOptions, stacked_rbms
from tedasr.recipes import system_files
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import File
from tedasr.recipes.fitting import Precision, fit
from tedasr.recipes.module_files import save_module
from tedasr.recipes.run import Run, Snapshot, stage
from tedasr.search.transitions import tied_states

HELD_OUT_BATCH = 2048


@dataclass(frozen=True)
class Shape:
    context: int
    layers: int
    width: int
    bottleneck: int


@stage("train", version=1)
def pretrain(run: Run, folder: Path, targets: Aligned, shape: Shape, options: RbmOptions, precision: Precision) -> None:
    shards, _ = _training_and_held_out(targets)
    states = targets.hmm().tree.num_states
    network = Network(shards[0].frames.dim, shape.context, shape.layers, shape.width, states, shape.bottleneck)
    if options.frames:
        batches = Batches(shards, shape.context, options.batch_size, run.device, options.frames)
        for depth, rbm in enumerate(stacked_rbms(network, options), 1):
            fit(run, rbm, 1, batches, precision=precision, label=f"layer {depth}")
    save_module(network, folder / system_files.NETWORK)


@stage("train", version=1)
def cross_entropy(
    run: Run, folder: Path, targets: Aligned, start: File, options: CrossEntropyOptions, precision: Precision
) -> None:
    assert options.batch_size
    network, hmm = system_files.load_network(start.path), targets.hmm()
    training, held_out = _training_and_held_out(targets)
    network.log_priors = log_priors(training, network.states)
    fit(
        run,
        CrossEntropyTraining(network, options),
        options.max_epochs,
        Batches(training, network.context, options.batch_size, run.device),
        Batches(held_out, network.context, HELD_OUT_BATCH, run.device),
        precision,
        snapshot=lambda: Snapshot(targets.data.files, hmm, network.for_inference(run.device)),
    )
    save_module(network, folder / system_files.NETWORK)


def _training_and_held_out(targets: Aligned) -> tuple[list[LabelledShard], list[LabelledShard]]:
    return split_held_out([LabelledShard(shard.frames, tied_states(path)) for shard, path in targets.shards()])
