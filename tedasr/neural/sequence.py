"""Sequence-discriminative training of a hybrid network, on lattices that are made once."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning import LightningModule

from tedasr.features.frames import Frames
from tedasr.hmm.criteria import Criterion, sequence_gradient
from tedasr.hmm.tree import Tree
from tedasr.neural.lattice_free import LatticeFreeOptions
from tedasr.neural.network import Network
from tedasr.neural.regularisation import RegularisationOptions, Regulariser
from tedasr.ranks import Ranks
from tedasr.search.acoustic import GivenScores, Scorable
from tedasr.search.engine import DecodeOptions
from tedasr.search.lattice import Lattice
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.transitions import tied_states
from tedasr.threads import thread_map

FRAMES_IN_BATCH = 4000


class NetworkCriterion(StrEnum):
    lattice_free = "lattice_free"
    smbr = "smbr"
    mpe = "mpe"
    mmi = "mmi"


@dataclass
class SequenceOptions:
    """All but the first three are for the criteria that use lattices."""

    criterion: NetworkCriterion = NetworkCriterion.lattice_free
    lattice_free: LatticeFreeOptions = field(default_factory=LatticeFreeOptions)
    averaging: float = 0.35  # after lattice-free MMI, the share of the weights from before it
    boost: float = 0.1  # for MMI
    epochs: int = 2
    rate: float = 0.00001
    smoothing: float = 0.1  # the weight of cross-entropy, which keeps the states outside the lattices in their places
    lattices: DecodeOptions = field(default_factory=lambda: DecodeOptions(0.1, 10.0, 5.0, 2000))


class Example(NamedTuple):
    frames: torch.Tensor
    alignment: np.ndarray
    lattice: Callable[[], Lattice]


class UtteranceBatches:
    """The numbers of this rank's examples. Every rank has as many batches, and none is empty."""

    def __init__(self, examples: Sequence[Example], ranks: Ranks) -> None:
        self.examples, self.ranks = examples, ranks
        frames = sum(len(each.frames) for each in examples)
        self._length = max(min(math.ceil(frames / FRAMES_IN_BATCH), len(examples) // ranks.count), 1)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[list[int]]:
        order = self.ranks.gathered([torch.randperm(len(self.examples))])[0]
        own = order[self.ranks.index % len(order) :: self.ranks.count]
        yield from (part.tolist() for part in own.tensor_split(len(self)))


class SequenceTraining(LightningModule):
    """`best_weights` end as those, the first ones included, to which `judge` gave the fewest errors."""

    def __init__(
        self,
        network: Network,
        tree: Tree,
        examples: Sequence[Example],
        options: SequenceOptions,
        regularisation: RegularisationOptions,
        acoustic_dim: int,
        judge: Callable[[Network], float],
    ) -> None:
        super().__init__()
        self.network, self.tree, self.examples, self.options, self.judge = network, tree, examples, options, judge
        network.eval()  # a few utterances are too few to normalise by
        self.regulariser, self.least_errors = Regulariser(regularisation), math.inf
        self.acoustic_dim = acoustic_dim

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.options.rate, fused=True)

    def train_dataloader(self) -> UtteranceBatches:
        return UtteranceBatches(self.examples, Ranks.of(self))

    def training_step(self, chosen: list[int]) -> torch.Tensor:
        examples, network, scale = (
            [self.examples[n] for n in chosen],
            self.network,
            self.options.lattices.acoustic_scale,
        )
        frames = Frames.pack([each.frames for each in examples]).to(self.device)
        windows = torch.cat(list(frames.all_windows(network.context, network.stride)))
        with self.regulariser.dropping(network):
            logs = network(self.regulariser.damaged(windows, self.acoustic_dim)).float().log_softmax(1)
        scores = frames.with_values((logs.detach() - network.log_priors).cpu())

        def gradient(pair: tuple[Example, torch.Tensor]) -> tuple[StatePosteriors, float]:
            (_, alignment, lattice), options = pair[0], self.options
            rescored = lattice().rescored(Scorable(GivenScores(), pair[1]))
            return sequence_gradient(Criterion(options.criterion), rescored, alignment, self.tree, scale, options.boost)

        gradients, accuracies = zip(*thread_map(gradient, zip(examples, scores, strict=True)), strict=True)
        rows, states, weights = (
            torch.from_numpy(a).to(self.device) for a in StatePosteriors.pack(gradients, frames.offsets)
        )
        aligned = torch.from_numpy(tied_states(np.concatenate([each.alignment for each in examples]))).to(self.device)
        self.log("frame_accuracy", sum(accuracies) / len(logs), on_step=False, on_epoch=True, batch_size=len(logs))
        smoothing = self.options.smoothing * logs.gather(1, aligned[:, None].long()).sum()
        return -((logs[rows, states] * weights).sum() + smoothing) / FRAMES_IN_BATCH

    def on_train_start(self) -> None:
        if math.isinf(self.least_errors):
            self._keep_if_best()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["best"] = self.least_errors, self.best_weights

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.least_errors, self.best_weights = checkpoint["best"]

    def on_train_epoch_end(self) -> None:
        self.log("dev_wer", self._keep_if_best())

    def _keep_if_best(self) -> float:
        if (errors := self.judge(self.network)) < self.least_errors:
            self.least_errors, self.best_weights = errors, copy.deepcopy(self.network.state_dict())
        return errors
