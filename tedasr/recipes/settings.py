"""Settings that training and decoding share."""

from dataclasses import dataclass, replace
from enum import StrEnum

import torch

from tedasr.errors import InputError
from tedasr.search.engine import DecodeOptions
from tedasr.search.selection import EngineName


class Accelerator(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


@dataclass
class TrainerConfig:
    accelerator: Accelerator = Accelerator.auto
    devices: int = 1  # on each node: GPUs, or processes that share its cores
    num_nodes: int = 1

    @property
    def ranks(self) -> int:
        return self.devices * self.num_nodes

    @property
    def on_gpu(self) -> bool:
        return self.accelerator != Accelerator.cpu and torch.cuda.is_available()

    def check(self) -> None:
        require_positive(**{"trainer.devices": self.devices, "trainer.num_nodes": self.num_nodes})
        if self.accelerator == Accelerator.cuda and not self.on_gpu:
            raise InputError("trainer.accelerator=cuda, but torch finds no GPU. Use trainer.accelerator=cpu.")

    def device(self, local_rank: int = 0) -> torch.device:
        """SLURM may show each task only its own GPU."""
        return torch.device("cuda", local_rank % torch.cuda.device_count()) if self.on_gpu else torch.device("cpu")


@dataclass
class SearchConfig:
    """What is not set here comes from the model, or from the saved system."""

    engine: EngineName = EngineName.auto
    acoustic_scale: float | None = None
    beam: float | None = None
    lattice_beam: float | None = None
    max_active: int | None = None

    def applied_to(self, options: DecodeOptions) -> DecodeOptions:
        chosen = {name: value for name in vars(options) if (value := getattr(self, name)) is not None}
        require_positive(**{f"search.{name}": value for name, value in chosen.items()})
        return replace(options, **chosen)


def require_positive(**settings: float | None) -> None:
    for key, value in settings.items():
        if value is not None and not value > 0:
            raise InputError(f"{key}={value} is out of range. Give a number above 0.")


def check_one_source(arpa: object, text: object) -> None:
    if arpa and text:
        raise InputError("lm.arpa is used as it is, so no text can be added to it. Give lm.arpa or lm.text.")
