"""The passes after the first, in their order: a larger n-gram, the recurrent model, and least Bayes risk."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tedasr.rescoring.bayes_risk import choose_words
from tedasr.rescoring.confidence import UNCALIBRATED, confidences, evidence
from tedasr.rescoring.histories import with_histories
from tedasr.rescoring.ngram import LmCosts, NgramScorer, exchanged
from tedasr.rescoring.recurrent import RnnScorer
from tedasr.search.word_lattice import Weights, WordLattice, WordSpan
from tedasr.threads import thread_map

RNN_BEAM = 5.0
RNN_HISTORY = 3  # paths that end in this many of the same words share the best one's state
RNN_LATTICES = 64  # that are scored together


@dataclass(frozen=True)
class Passes:
    """How a first-pass lattice becomes words. All of it is tuned on dev."""

    weights: Weights = field(default_factory=lambda: Weights(1))
    ngram: bool = False
    rnn_share: float = 0.0  # of the language model's cost
    mbr: bool = False
    calibration: Sequence[float] = UNCALIBRATED

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Passes":
        return replace(cls(**fields), weights=Weights(**fields["weights"]))


@dataclass(frozen=True)
class Rescorer:
    """Lattices are pruned under the search's own weights, so that what is tuned does not change what is kept."""

    first: NgramScorer | None
    larger: NgramScorer | None
    rnn: RnnScorer | None
    search_weights: Weights
    beam: float


class Lattices:
    """First-pass lattices, which remember what each model said of them."""

    def __init__(self, lattices: Sequence[WordLattice], rescorer: Rescorer) -> None:
        self._lattices, self._rescorer = lattices, rescorer
        self._recurrent: dict[bool, list[tuple[WordLattice, LmCosts, LmCosts]]] = {}

    def after(self, passes: Passes) -> Sequence[WordLattice]:
        lattices = self._with_larger if passes.ngram else self._lattices
        if not passes.rnn_share:
            return lattices
        if passes.ngram not in self._recurrent:
            self._recurrent[passes.ngram] = self._with_rnn(lattices, passes.ngram)
        return [exchanged(*scored, passes.rnn_share) for scored in self._recurrent[passes.ngram]]

    @cached_property
    def _with_larger(self) -> list[WordLattice]:
        rescorer, first, larger = self._rescorer, self._rescorer.first, self._rescorer.larger
        assert first
        assert larger

        def rescored(lattice: WordLattice) -> WordLattice:
            length = max(first.model.order, larger.model.order) - 1
            lattice = with_histories(lattice, length, rescorer.search_weights, rescorer.beam)
            return exchanged(lattice, first(lattice), larger(lattice))

        return list(thread_map(rescored, self._lattices))

    def _with_rnn(self, lattices: Sequence[WordLattice], larger: bool) -> list[tuple[WordLattice, LmCosts, LmCosts]]:
        rescorer = self._rescorer
        ngram, rnn, weights = rescorer.larger if larger else rescorer.first, rescorer.rnn, rescorer.search_weights
        assert ngram
        assert rnn

        def scored(start: int) -> list[tuple[WordLattice, LmCosts, LmCosts]]:
            length = max(RNN_HISTORY, ngram.model.order - 1)
            some = [with_histories(each, length, weights, RNN_BEAM) for each in lattices[start : start + RNN_LATTICES]]
            costs = list(map(ngram, some))
            return list(zip(some, costs, rnn(some, costs, weights), strict=True))

        return [each for part in thread_map(scored, range(0, len(lattices), RNN_LATTICES)) for each in part]


def best_words(lattice: WordLattice, passes: Passes) -> list[int]:
    arcs = choose_words(lattice, passes.weights, True).arcs if passes.mbr else lattice.best_arcs(passes.weights)
    return list(lattice.words[arcs].tolist())


def judged_words(lattice: WordLattice, passes: Passes) -> list[tuple[WordSpan, float]]:
    """With their confidences."""
    choice = choose_words(lattice, passes.weights, passes.mbr)
    sureness = confidences(evidence(lattice, choice), np.array(passes.calibration))
    return list(zip(map(lattice.span, choice.arcs), sureness.tolist(), strict=True))
