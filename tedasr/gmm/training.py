"""Viterbi EM as a LightningModule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from tedasr.errors import InputError
from tedasr.gmm.alignment import Aligner, Shard
from tedasr.gmm.iterations import ShardIterations
from tedasr.gmm.model import Gmm
from tedasr.gmm.splitting import split
from tedasr.gmm.statistics import Blocks, Statistics, expectation, group_aligned
from tedasr.gmm.update import maximisation
from tedasr.hmm.model import Hmm, count_transitions
from tedasr.search.transitions import tied_states

GROWING_SHARE = 0.7  # of the iterations; the rest let the full model settle


@dataclass
class EmSchedule:
    iterations: int
    realign_at: list[int]  # iterations, counted from 0, that begin by aligning again
    gaussians: int | None = None  # by default it follows the hours of speech


class EmTraining(ShardIterations):
    """A checkpoint holds the models that last aligned, which is far less than their alignments."""

    def __init__(
        self, hmm: Hmm, gmm: Gmm, aligned: Sequence[tuple[Shard, np.ndarray]], aligner: Aligner, schedule: EmSchedule
    ) -> None:
        super().__init__(len(aligned))
        self.hmm, self.gmm, self.aligned, self.aligner, self.schedule = hmm, gmm, aligned, aligner, schedule
        self.alignments: dict[int, np.ndarray] = {}  # of this rank's shards
        self._first_size = len(gmm.means)
        self._aligning: tuple[Hmm, Gmm] | None = None
        self._grouped: dict[int, tuple[Blocks, np.ndarray]] = {}

    def on_train_epoch_start(self) -> None:
        self.gmm = self.gmm.to(self.device)
        self.statistics = Statistics.none(self.gmm)
        self.transitions = np.zeros((self.gmm.num_states, 2), np.int64)
        if self.current_epoch in self.schedule.realign_at:
            self._aligning, self.alignments, self._grouped = (self.hmm, self.gmm), {}, {}

    def accumulate(self, number: int) -> None:
        shard, given = self.aligned[number]
        if number not in self.alignments:
            path = np.concatenate(list(self.aligner.align(shard, *self._aligning))) if self._aligning else given
            blocks = group_aligned(tied_states(path), self.device)
            self.alignments[number], self._grouped[number] = (
                path,
                (blocks, count_transitions(path, self.gmm.num_states)),
            )
        blocks, transitions = self._grouped[number]
        self.statistics = self.statistics.with_shard(expectation(self.gmm, shard.frames.values.to(self.device), blocks))
        self.transitions += transitions

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        models = filter(None, [(self.hmm, self.gmm), self._aligning])
        checkpoint["models"] = [(torch.from_numpy(hmm.loop_probabilities), gmm.tensors()) for hmm, gmm in models]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        models = [(Hmm(self.hmm.tree, loops.numpy()), self.restored(gmm)) for loops, gmm in checkpoint["models"]]
        (self.hmm, self.gmm), self._aligning = models[0], models[1] if models[1:] else None

    def on_train_epoch_end(self) -> None:
        self.statistics = self.statistics.over(self.ranks)
        self.ranks.total(torch.from_numpy(self.transitions))
        if not self.transitions.any():
            raise InputError("No utterance aligns with its transcript. Check that the transcripts belong to the audio.")
        self.log("log_likelihood", float(self.statistics.log_likelihood) / float(self.transitions.sum()))
        self.log("gaussians", float(len(self.gmm.means)))
        self.hmm = self.hmm.reestimated(self.transitions)
        self.gmm = maximisation(self.gmm, self.statistics)
        if self.schedule.gaussians and self.current_epoch + 1 < self.schedule.iterations:
            grown = min((self.current_epoch + 1) / (GROWING_SHARE * self.schedule.iterations), 1)
            total = self._first_size + grown * (self.schedule.gaussians - self._first_size)
            self.gmm = split(self.gmm, self.transitions.sum(1), round(total))
