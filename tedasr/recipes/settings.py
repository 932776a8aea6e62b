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

    def device(self) -> torch.device:
        if self.accelerator == Accelerator.cpu:
            return torch.device("cpu")
        if self.accelerator == Accelerator.cuda and not torch.cuda.is_available():
            raise InputError("trainer.accelerator=cuda, but torch finds no GPU. Use trainer.accelerator=cpu.")
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")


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
