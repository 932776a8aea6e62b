"""Adaptation without a transcript: a cheap first pass, and then what it allows of CMLLR, gender and MLLR."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from torch import nn

from tedasr.adaptation import cmllr
from tedasr.adaptation.gender import likeliest
from tedasr.adaptation.mllr import adapt_means
from tedasr.adaptation.regression_tree import RegressionTree
from tedasr.adaptation.talk import Talk
from tedasr.features.frames import Frames
from tedasr.gmm.model import Gmm
from tedasr.hmm.tree import Tree
from tedasr.search.acoustic import AcousticModel, Scorable
from tedasr.search.engine import DecodeOptions
from tedasr.search.lattice import Lattice
from tedasr.search.posteriors import StatePosteriors, state_posteriors
from tedasr.threads import thread_map

Search = Callable[[Iterable[Scorable], DecodeOptions], Iterator[Lattice]]

FRAMES_A_SECOND = 100
ENOUGH_TO_START = 120.0  # seconds of a talk, for a pass whose transform the next one refines
ENOUGH_FOR_ONE_TRANSFORM = 240.0  # more does not lower the dev WER; MLLR can always use more, for more classes


@dataclass
class AdaptationOptions:
    first_pass: DecodeOptions = field(default_factory=lambda: DecodeOptions(0.07, 9.0, 4.0, 1000))
    passes: int = 2  # cheap passes before the full one; each refines the transform from the one before
    seconds: float | None = None  # about how much of a talk the last one hears; by default, enough


@dataclass(frozen=True)
class Adapter:
    """With no `first_pass` model, nothing is adapted."""

    tree: Tree
    options: AdaptationOptions
    first_pass: Gmm | None
    second_pass: Gmm | None
    canonical: Gmm | None
    further_features: nn.Module | None
    genders: list[Gmm]
    mllr_classes: RegressionTree | None

    def adapt(self, model: AcousticModel, talks: list[Frames], search: Search) -> list[Scorable]:
        """Each utterance of the talks, in the form and with the model that the full pass is to use."""
        models = [model] * len(talks)
        if self.first_pass:
            talks, heard = self._listen(self.first_pass, talks, search)
            if isinstance(model, Gmm):
                models = list(thread_map(lambda talk: self._model_for(talk, model), heard))
        if self.further_features is not None:
            talks = list(thread_map(self.further_features, talks))
        return [Scorable(own, frames) for own, talk in zip(models, talks, strict=True) for frames in talk]

    def _listen(self, gmm: Gmm, talks: list[Frames], search: Search) -> tuple[list[Frames], list[Talk]]:
        """The talks after any CMLLR, and the same with the states that were heard in them."""
        options = self.options.first_pass
        most = self.options.seconds or (math.inf if self.mllr_classes else ENOUGH_FOR_ONE_TRANSFORM)
        earlier = [min(most, ENOUGH_TO_START)] * (self.options.passes - 1 if self.canonical else 0)
        for seconds in [*earlier, most]:
            chosen = [_sample(talk, seconds) for talk in talks]
            lattices = search(
                [Scorable(gmm, frames) for talk, some in zip(talks, chosen) for frames in map(talk.__getitem__, some)],
                options,
            )
            posteriors = thread_map(lambda lattice: state_posteriors(lattice, options.acoustic_scale), lattices)
            packed = [
                StatePosteriors.pack(list(islice(posteriors, len(some))), talk.offsets[some])
                for talk, some in zip(talks, chosen)
            ]
            heard = [Talk.of_speech(talk.values, states, self.tree) for talk, states in zip(talks, packed, strict=True)]
            if self.canonical and self.second_pass:
                gmm, heard = self.second_pass, cmllr.adapt_talks(self.canonical, heard)
                talks = [talk.with_values(adapted.frames) for talk, adapted in zip(talks, heard, strict=True)]
        return talks, heard

    def _model_for(self, talk: Talk, gmm: Gmm) -> Gmm:
        gmm = self.genders[likeliest(self.genders, talk)] if self.genders else gmm
        return adapt_means(gmm, self.mllr_classes, talk.statistics(gmm)) if self.mllr_classes else gmm


def _sample(talk: Frames, seconds: float) -> np.ndarray:
    """Utterances from all over a talk."""
    count = math.ceil(min(FRAMES_A_SECOND * seconds / len(talk.values), 1) * len(talk))
    return ((np.arange(count) + 0.5) * len(talk) / count).astype(int)
