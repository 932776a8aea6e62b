"""Sums of statistics over ranks, whose result does not depend on how many there are."""

from collections.abc import Callable
from typing import TypeVar

import torch.distributed
from lightning import LightningModule
from lightning.pytorch.strategies import DDPStrategy

Part = TypeVar("Part")


class StatisticsStrategy(DDPStrategy):
    """DDP's ranks without its wrapper, which refuses a module that has no gradient to average."""

    def configure_ddp(self) -> None:
        pass


def each_ranks_part(module: LightningModule, first: int, shards: int, work: Callable[[int], Part]) -> list[Part]:
    """Rank r works on shard `first + r`, and all get the parts in order: their sum is the same on any number."""
    shard = first + module.global_rank
    parts = [work(shard) if shard < shards else None] * module.trainer.world_size
    if len(parts) > 1:
        torch.distributed.all_gather_object(parts, parts[0])
    return [part for part in parts if part is not None]
