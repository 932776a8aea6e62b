"""What EM and MPE share as LightningModules: an epoch is an iteration, and a step takes one shard on each rank."""

from typing import Any

import torch
from lightning import LightningModule

from tedasr.gmm.model import Gmm
from tedasr.ranks import Ranks


class ShardIterations(LightningModule):
    def __init__(self, shards: int) -> None:
        super().__init__()
        self.automatic_optimization, self._shards = False, shards

    def configure_optimizers(self) -> None:
        return None

    def train_dataloader(self) -> range:
        return range(0, self._shards, self.trainer.world_size)

    @torch.no_grad()
    def training_step(self, first_shard: int) -> None:
        if (number := first_shard + self.global_rank) < self._shards:
            self.accumulate(number)

    def accumulate(self, number: int) -> None:
        raise NotImplementedError

    @property
    def ranks(self) -> Ranks:
        return Ranks.of(self)

    def restored(self, tensors: dict[str, Any]) -> Gmm:
        return Gmm.from_tensors(tensors).to(self.trainer.strategy.root_device)
