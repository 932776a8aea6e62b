"""MPE and boosted MMI as a LightningModule: an epoch is an iteration, and a step one shard on each rank."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from lightning import LightningModule

from tedasr.features.frames import Frames
from tedasr.gmm.baum_welch import extended_baum_welch
from tedasr.gmm.model import Gmm
from tedasr.gmm.ranks import each_ranks_part
from tedasr.gmm.statistics import Statistics, expectation, group_by_state
from tedasr.hmm.contexts import UNALIGNED
from tedasr.hmm.criteria import Criterion, sequence_gradient
from tedasr.hmm.tree import Tree
from tedasr.search.acoustic import Scorable
from tedasr.search.engine import DecodeOptions
from tedasr.search.lattice import Lattice
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.transitions import tied_states
from tedasr.threads import thread_map


@dataclass
class MpeOptions:
    criterion: Criterion = Criterion.mpe
    boost: float = 0.1  # for MMI: what a rival gains by each frame in the wrong phone
    iterations: int = 8
    e: float = 2.0
    tau: float = 50.0  # of I-smoothing
    acoustic_scale: float = 0.07
    lattices: DecodeOptions = field(default_factory=lambda: DecodeOptions(0.07, 10.0, 5.0, 2000))


class MpeShard(NamedTuple):
    frames: Frames
    alignment: np.ndarray
    lattices: Callable[[], Iterable[Lattice]]  # each utterance's, read anew on every call


class MpeTraining(LightningModule):
    """`best` ends as the model, the first one included, to which `judge` gave the fewest errors."""

    def __init__(
        self, gmm: Gmm, tree: Tree, shards: Sequence[MpeShard], options: MpeOptions, judge: Callable[[Gmm], float]
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.gmm, self.tree, self.shards, self.options, self.judge = gmm, tree, shards, options, judge
        self.best, self.least_errors = gmm, math.inf

    def configure_optimizers(self) -> None:
        return None

    def train_dataloader(self) -> range:
        return range(0, len(self.shards), self.trainer.world_size)

    def on_train_start(self) -> None:
        self.best = self.gmm = self.gmm.to(self.device)
        self.least_errors = self.judge(self.gmm)

    def on_train_epoch_start(self) -> None:
        self.statistics, self.accuracy = [Statistics.none(self.gmm)] * 3, 0.0

    @torch.no_grad()
    def training_step(self, first_shard: int) -> None:
        for parts, accuracy in each_ranks_part(self, first_shard, len(self.shards), self._accumulate):
            self.statistics = [total + part.to(self.device) for total, part in zip(self.statistics, parts, strict=True)]
            self.accuracy += accuracy

    def _accumulate(self, index: int) -> tuple[list[Statistics], float]:
        """The numerator's, the denominator's and the reference's statistics, and the expected frames right."""
        shard, options = self.shards[index], self.options
        frames = shard.frames.to(self.device)

        def gradient(item: tuple[torch.Tensor, np.ndarray, Lattice]) -> tuple[StatePosteriors, float]:
            utterance, alignment, lattice = item
            if alignment[0] == UNALIGNED:
                return StatePosteriors.certain(alignment), 0.0
            lattice = lattice.rescored(Scorable(self.gmm, utterance))
            return sequence_gradient(
                options.criterion, lattice, alignment, self.tree, options.acoustic_scale, options.boost
            )

        items = zip(frames, np.split(shard.alignment, frames.offsets[1:-1]), shard.lattices(), strict=True)
        gradients, accuracies = zip(*thread_map(gradient, items), strict=True)
        signed = StatePosteriors.pack(gradients, frames.offsets)
        sides = [
            signed.scaled(np.array(1)),
            signed.scaled(np.array(-1)),
            StatePosteriors.certain(tied_states(shard.alignment)),
        ]
        parts = [expectation(self.gmm, frames.values, group_by_state(side, self.device)).to("cpu") for side in sides]
        return parts, sum(accuracies)

    def on_train_epoch_end(self) -> None:
        numerator, denominator, likelihood = self.statistics
        self.log("frame_phone_accuracy", self.accuracy / float(likelihood.counts.sum()))
        self.gmm = extended_baum_welch(self.gmm, numerator, denominator, likelihood, self.options.tau, self.options.e)
        errors = self.judge(self.gmm)
        self.log("dev_wer", errors)
        if errors < self.least_errors:
            self.best, self.least_errors = self.gmm, errors
