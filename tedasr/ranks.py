"""The processes that share a piece of work, as one of them sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, TypeVar

import torch
from torch import distributed

Item = TypeVar("Item")

GRID = 2.0**18  # multiples of its inverse add up exactly in double precision, as far as 3e10
_GAP = object()


@dataclass(frozen=True)
class Ranks:
    index: int = 0
    count: int = 1

    @classmethod
    def of(cls, module: Any) -> "Ranks":
        """Those that are training a LightningModule."""
        return cls(module.global_rank, module.trainer.world_size)

    @property
    def leads(self) -> bool:
        return self.index == 0

    def own(self, items: int) -> range:
        """The numbers that fall to this rank."""
        return range(self.index, items, self.count)

    def gathered(self, own: Sequence[Item]) -> list[Item]:
        """From each rank's results for its `own` numbers: all the results in order, on every rank."""
        parts: list[Any] = [own] * self.count
        if self.count > 1:
            distributed.all_gather_object(parts, own)
        return [item for item in chain(*zip_longest(*parts, fillvalue=_GAP)) if item is not _GAP]

    def total(self, own: torch.Tensor) -> torch.Tensor:
        """The sum over the ranks, in place."""
        if self.count > 1:
            distributed.all_reduce(own)
        return own

    def wait(self) -> None:
        """Until every rank is here."""
        self.total(torch.zeros(1))


ALONE = Ranks()


def on_grid(sums: torch.Tensor) -> torch.Tensor:
    """A shard's sums, rounded so that their total is the same in any order, and so on any number of ranks."""
    return (sums * GRID).round_().div_(GRID)
