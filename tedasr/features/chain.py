"""Feature pipelines: chains of modules that each take and return `Frames`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import torch
from torch import nn

from tedasr.corpus.audio import read_samples
from tedasr.corpus.types import Utterance
from tedasr.features.cepstra import Cepstra
from tedasr.features.deltas import Deltas
from tedasr.features.frames import Frames
from tedasr.features.normalisation import Normalise
from tedasr.threads import thread_map


class CepstrumKind(StrEnum):
    mfcc = "mfcc"
    plp = "plp"


@dataclass
class FeatureOptions:
    kind: CepstrumKind = CepstrumKind.plp
    coefficients: int = 13
    bands: int = 23
    deltas: int = 2
    frame_shift: float = 0.01


class Append(nn.Sequential):
    """A branch of the chain, whose output is appended to its input."""

    def forward(self, frames: Frames) -> Frames:
        return frames.with_values(torch.cat([frames.values, super().forward(frames).values], dim=1))


def front_end(options: FeatureOptions) -> nn.Sequential:
    cepstra = Cepstra(options.kind.value, options.coefficients, options.bands, options.frame_shift)
    return nn.Sequential(cepstra, Deltas(options.deltas), Normalise())


def extract(chain: nn.Module, talks: Iterable[list[Utterance]], device: torch.device) -> Iterator[Frames]:
    """The features of each talk, from its audio."""

    @torch.no_grad()
    def features(talk: list[Utterance]) -> Frames:
        return chain(Frames.pack([torch.from_numpy(samples)[:, None] for samples in read_samples(talk)]).to(device))

    return thread_map(features, talks)
