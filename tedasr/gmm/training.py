"""Viterbi EM as a LightningModule: an epoch is an iteration, and a step takes one shard on each rank."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from lightning import LightningModule

from tedasr.errors import InputError
from tedasr.gmm.alignment import Aligner, Shard
from tedasr.gmm.model import Gmm
from tedasr.gmm.ranks import each_ranks_part
from tedasr.gmm.splitting import split
from tedasr.gmm.statistics import Blocks, Statistics, expectation, group_by_state
from tedasr.gmm.update import maximisation
from tedasr.hmm.model import Hmm, count_transitions
from tedasr.search.posteriors import StatePosteriors
from tedasr.search.transitions import tied_states

GROWING_SHARE = 0.7  # of the iterations; the rest let the full model settle


@dataclass
class EmSchedule:
    iterations: int
    realign_at: list[int]  # iterations, counted from 0, that begin by aligning again
    gaussians: int | None = None  # by default it follows the hours of speech


class EmTraining(LightningModule):
    def __init__(
        self,
        hmm: Hmm,
        gmm: Gmm,
        shards: Sequence[Shard],
        alignments: Sequence[np.ndarray],
        aligner: Aligner,
        schedule: EmSchedule,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.hmm, self.gmm, self.shards, self.aligner, self.schedule = hmm, gmm, shards, aligner, schedule
        self.alignments = list(alignments)  # a rank keeps only those of its own shards up to date
        self._first_size = len(gmm.means)
        self._grouped: dict[int, tuple[Blocks, np.ndarray]] = {}

    def configure_optimizers(self) -> None:
        return None

    def train_dataloader(self) -> range:
        return range(0, len(self.shards), self.trainer.world_size)

    def on_train_epoch_start(self) -> None:
        self.gmm = self.gmm.to(self.device)
        self.statistics = Statistics.none(self.gmm)
        self.transitions = np.zeros((self.gmm.num_states, 2), np.int64)

    @torch.no_grad()
    def training_step(self, first_shard: int) -> None:
        for statistics, transitions in each_ranks_part(self, first_shard, len(self.shards), self._expectation):
            self.statistics += statistics.to(self.device)
            self.transitions += transitions

    def _expectation(self, index: int) -> tuple[Statistics, np.ndarray]:
        shard = self.shards[index]
        if self.current_epoch in self.schedule.realign_at:
            self.alignments[index] = np.concatenate(list(self.aligner.align(shard, self.hmm, self.gmm)))
            self._grouped.pop(index, None)
        if index not in self._grouped:
            blocks = group_by_state(StatePosteriors.certain(tied_states(self.alignments[index])), self.device)
            self._grouped[index] = blocks, count_transitions(self.alignments[index], self.gmm.num_states)
        blocks, transitions = self._grouped[index]
        return expectation(self.gmm, shard.frames.values.to(self.device), blocks).to("cpu"), transitions

    def on_train_epoch_end(self) -> None:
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
