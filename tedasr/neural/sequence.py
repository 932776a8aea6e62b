"""Sequence-discriminative training of a hybrid network, on lattices that are made once."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from lightning import LightningModule

from tedasr.features.frames import Frames
from tedasr.hmm.criteria import Criterion, sequence_gradient
from tedasr.hmm.tree import Tree
from tedasr.neural.network import Network
from tedasr.neural.regularisation import RegularisationOptions, Regulariser
from tedasr.search.acoustic import GivenScores, Scorable
from tedasr.search.engine import DecodeOptions
from tedasr.search.lattice import Lattice
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.transitions import tied_states
from tedasr.threads import thread_map

FRAMES_IN_BATCH = 4000


@dataclass
class SequenceOptions:
    criterion: Criterion = Criterion.smbr
    boost: float = 0.1  # for MMI
    epochs: int = 2
    rate: float = 0.00003
    smoothing: float = 0.1  # the weight of cross-entropy, which keeps the states outside the lattices in their places
    lattices: DecodeOptions = field(default_factory=lambda: DecodeOptions(0.1, 10.0, 5.0, 2000))


class Example(NamedTuple):
    frames: torch.Tensor
    alignment: np.ndarray
    lattice: Callable[[], Lattice]


class UtteranceBatches:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return min(math.ceil(sum(len(each.frames) for each in self.examples) / FRAMES_IN_BATCH), len(self.examples))

    def __iter__(self) -> Iterator[list[int]]:
        return (part.tolist() for part in torch.randperm(len(self.examples)).tensor_split(len(self)))


class SequenceTraining(LightningModule):
    """Leaves the network with the weights, the first ones included, to which `judge` gave the fewest errors."""

    def __init__(
        self,
        network: Network,
        tree: Tree,
        examples: Sequence[Example],
        options: SequenceOptions,
        regularisation: RegularisationOptions,
        judge: Callable[[Network], float],
    ) -> None:
        super().__init__()
        self.network, self.tree, self.examples, self.options, self.judge = network, tree, examples, options, judge
        self.regulariser, self.least_errors = Regulariser(regularisation), math.inf

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.options.rate, fused=True)

    def train_dataloader(self) -> UtteranceBatches:
        return UtteranceBatches(self.examples)

    def training_step(self, chosen: list[int]) -> torch.Tensor:
        examples, network, scale = (
            [self.examples[n] for n in chosen],
            self.network,
            self.options.lattices.acoustic_scale,
        )
        frames = Frames.pack([each.frames for each in examples]).to(self.device)
        with self.regulariser.dropping(network):
            logs = network(torch.cat(list(frames.all_windows(network.context, network.stride)))).float().log_softmax(1)
        scores = frames.with_values((logs.detach() - network.log_priors).cpu())

        def gradient(pair: tuple[Example, torch.Tensor]) -> tuple[StatePosteriors, float]:
            (_, alignment, lattice), options = pair[0], self.options
            rescored = lattice().rescored(Scorable(GivenScores(), pair[1]))
            return sequence_gradient(options.criterion, rescored, alignment, self.tree, scale, options.boost)

        gradients, accuracies = zip(*thread_map(gradient, zip(examples, scores, strict=True)), strict=True)
        rows, states, weights = (
            torch.from_numpy(a).to(self.device) for a in StatePosteriors.pack(gradients, frames.offsets)
        )
        aligned = torch.from_numpy(tied_states(np.concatenate([each.alignment for each in examples]))).to(self.device)
        self.log("frame_accuracy", sum(accuracies) / len(logs), on_step=False, on_epoch=True, batch_size=len(logs))
        smoothing = self.options.smoothing * logs.gather(1, aligned[:, None].long()).sum()
        return -((logs[rows, states] * weights).sum() + smoothing) / FRAMES_IN_BATCH

    def on_train_start(self) -> None:
        self._keep_if_best()

    def on_train_epoch_end(self) -> None:
        self.log("dev_wer", self._keep_if_best())

    def on_train_end(self) -> None:
        self.network.load_state_dict(self.best_weights)

    def _keep_if_best(self) -> float:
        if (errors := self.judge(self.network)) < self.least_errors:
            self.least_errors, self.best_weights = errors, copy.deepcopy(self.network.state_dict())
        return errors
