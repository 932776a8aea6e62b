"""MPE and boosted MMI as a LightningModule."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from tedasr.features.frames import Frames
from tedasr.gmm.baum_welch import extended_baum_welch
from tedasr.gmm.iterations import ShardIterations
from tedasr.gmm.model import Gmm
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
    iterations: int = 4
    e: float = 2.0
    tau: float = 50.0  # of I-smoothing
    acoustic_scale: float = 0.07
    lattices: DecodeOptions = field(default_factory=lambda: DecodeOptions(0.07, 10.0, 5.0, 2000))


class MpeShard(NamedTuple):
    frames: Frames
    alignment: np.ndarray
    lattices: Iterable[Lattice]  # each utterance's


class MpeTraining(ShardIterations):
    """`best` ends as the model, the first one included, to which `judge` gave the fewest errors."""

    def __init__(
        self, gmm: Gmm, tree: Tree, shards: Sequence[MpeShard], options: MpeOptions, judge: Callable[[Gmm], float]
    ) -> None:
        super().__init__(len(shards))
        self.gmm, self.tree, self.shards, self.options, self.judge = gmm, tree, shards, options, judge
        self.best, self.least_errors = gmm, math.inf

    def on_train_start(self) -> None:
        if math.isinf(self.least_errors):
            self.best = self.gmm = self.gmm.to(self.device)
            self.least_errors = self.judge(self.gmm)

    def on_train_epoch_start(self) -> None:
        self.statistics, self.accuracy = [Statistics.none(self.gmm) for _ in range(3)], 0.0

    def accumulate(self, number: int) -> None:
        """The numerator's, the denominator's and the reference's statistics, and the expected frames right."""
        shard, options = self.shards[number], self.options
        frames = shard.frames.to(self.device)

        def gradient(item: tuple[torch.Tensor, np.ndarray, Lattice]) -> tuple[StatePosteriors, float]:
            utterance, alignment, lattice = item
            if alignment[0] == UNALIGNED:
                return StatePosteriors.certain(alignment), 0.0
            lattice = lattice.rescored(Scorable(self.gmm, utterance))
            return sequence_gradient(
                options.criterion, lattice, alignment, self.tree, options.acoustic_scale, options.boost
            )

        items = zip(frames, frames.split(shard.alignment), shard.lattices, strict=True)
        gradients, accuracies = zip(*thread_map(gradient, items), strict=True)
        signed = StatePosteriors.pack(gradients, frames.offsets)
        sides = [
            signed.scaled(np.array(1)),
            signed.scaled(np.array(-1)),
            StatePosteriors.certain(tied_states(shard.alignment)),
        ]
        parts = [expectation(self.gmm, frames.values, group_by_state(side, self.device)) for side in sides]
        self.statistics = [total.with_shard(part) for total, part in zip(self.statistics, parts, strict=True)]
        self.accuracy += sum(accuracies)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["models"] = self.gmm.tensors(), self.best.tensors(), self.least_errors

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        gmm, best, self.least_errors = checkpoint["models"]
        self.gmm, self.best = self.restored(gmm), self.restored(best)

    def on_train_epoch_end(self) -> None:
        numerator, denominator, likelihood = (each.over(self.ranks) for each in self.statistics)
        self.log("frame_phone_accuracy", sum(self.ranks.gathered([self.accuracy])) / float(likelihood.counts.sum()))
        self.gmm = extended_baum_welch(self.gmm, numerator, denominator, likelihood, self.options.tau, self.options.e)
        errors = self.judge(self.gmm)
        self.log("dev_wer", errors)
        if errors < self.least_errors:
            self.best, self.least_errors = self.gmm, errors
