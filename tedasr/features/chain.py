"""Feature pipelines: chains of modules that each take and return `Frames`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import torch
from torch import nn

from tedasr.corpus.audio import read_samples
from tedasr.corpus.types import Utterance
from tedasr.extensions import registered
from tedasr.features.cepstra import Cepstra
from tedasr.features.deltas import Deltas
from tedasr.features.frames import Frames
from tedasr.features.normalisation import Normalise
from tedasr.threads import map_large

Change = Callable[[str, list[np.ndarray]], list[np.ndarray]]  # of a named talk's samples


class CepstrumKind(StrEnum):
    mfcc = "mfcc"
    plp = "plp"


class ProjectionKind(StrEnum):
    none = "none"
    hlda = "hlda"  # of the cepstra and their deltas
    lda = "lda"  # of spliced cepstra, with a semi-tied transform after it


@dataclass
class FeatureOptions:
    kind: CepstrumKind = CepstrumKind.plp
    coefficients: int = 13
    bands: int = 23
    steps: list[str] = field(default_factory=list)  # registered modules, between the cepstra and their deltas
    deltas: int = 2
    static_energy: bool = True
    normalise_variance: bool = True  # as well as the mean
    frame_shift: float = 0.01
    projection: ProjectionKind = ProjectionKind.lda  # monophones are trained without it
    splice: int = 4  # frames on each side, for LDA
    dim: int = 40  # after the projection


class Append(nn.Sequential):
    """A branch of the chain, whose output is appended to its input."""

    def forward(self, frames: Frames) -> Frames:
        return frames.with_values(torch.cat([frames.values, super().forward(frames).values], dim=1))


class Beside(nn.Sequential):
    """Branches that each take the same frames."""

    def forward(self, frames: Frames) -> Frames:
        return frames.with_values(torch.cat([branch(frames).values for branch in self], dim=1))


def front_end(options: FeatureOptions) -> nn.Sequential:
    cepstra = Cepstra(options.kind.value, options.coefficients, options.bands, options.frame_shift)
    own = (registered(name)() for name in options.steps)
    return nn.Sequential(
        cepstra, *own, Deltas(options.deltas, options.static_energy), Normalise(options.normalise_variance)
    )


def samples_of(talk: list[Utterance], change: Change | None = None) -> Frames:
    samples = list(read_samples(talk))
    samples = change(f"{talk[0].talk} {talk[0].speaker_name}", samples) if change else samples
    return Frames.pack([torch.from_numpy(each)[:, None] for each in samples])


def extract(
    chain: nn.Module, talks: Sequence[list[Utterance]], device: torch.device, change: Change | None = None
) -> Iterator[Frames]:
    """The features of each talk, from its audio."""

    @torch.no_grad()
    def features(talk: list[Utterance]) -> Frames:
        return chain(samples_of(talk, change).to(device))

    return map_large(features, talks)
