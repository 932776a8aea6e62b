"""Sums of statistics over ranks, whose result does not depend on how many there are."""

from typing import TypeVar

import torch.distributed
from lightning.pytorch.strategies import DDPStrategy

Part = TypeVar("Part")


class StatisticsStrategy(DDPStrategy):
    """DDP's ranks without its wrapper, which refuses a module that has no gradient to average."""

    def configure_ddp(self) -> None:
        pass


def from_every_rank(part: Part | None) -> list[Part]:
    """The parts of the ranks that have one, in rank order. Adding them in turn is the same sum on any number."""
    parts: list[Part | None] = [part]
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        parts *= torch.distributed.get_world_size()
        torch.distributed.all_gather_object(parts, part)
    return [part for part in parts if part is not None]
