"""Tuning each pass on dev, on top of those that helped before it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tedasr.rescoring.bayes_risk import choose_words
from tedasr.rescoring.confidence import calibrate, evidence
from tedasr.rescoring.passes import Lattices, Passes, best_words
from tedasr.scoring.tuning import tune_weights
from tedasr.scoring.wer import Errors, count_errors, which_are_right
from tedasr.search.word_lattice import WordLattice
from tedasr.threads import thread_map

RNN_SHARES = (0.35, 0.5, 0.65)
MBR_PENALTY_CHANGES = (0.0, -0.5)  # least risk leaves out doubtful words by itself


@dataclass
class PassSwitches:
    ngram: bool = True  # rescoring with the larger n-gram
    rnn: bool = True
    mbr: bool = True  # minimum-Bayes-risk decoding


class Step(NamedTuple):
    name: str
    passes: Passes
    kept: bool


@dataclass(frozen=True)
class Dev:
    lattices: Lattices
    references: Sequence[Sequence[str]]
    words: Sequence[str]  # of the lattices' labels
    acoustic_scale: float

    def tune(self, allowed: PassSwitches) -> list[Step]:
        """The first pass, and each one that is allowed. The last that is kept is calibrated."""
        least, best = self._with_best_weights(Passes())
        steps = [Step("first_pass", best, True)]
        for name in (name for name, switch in vars(allowed).items() if switch):
            errors, passes = min(self._trials(name, best), key=lambda trial: trial[0])
            steps.append(Step(name, passes, errors < least))
            least, best = (errors, passes) if errors < least else (least, best)
        return [step._replace(passes=self._calibrated(best)) if step.passes is best else step for step in steps]

    def _trials(self, name: str, before: Passes) -> Iterator[tuple[float, Passes]]:
        if name == "ngram":
            yield self._with_best_weights(replace(before, ngram=True))
        elif name == "rnn":
            yield from (self._with_best_weights(replace(before, rnn_share=share)) for share in RNN_SHARES)
        else:
            for change in MBR_PENALTY_CHANGES:
                weights = replace(before.weights, word_penalty=before.weights.word_penalty + change)
                passes = replace(before, weights=weights, mbr=True)
                yield errors_of(self.lattices.after(passes), passes, self.references, self.words).wer, passes

    def _with_best_weights(self, passes: Passes) -> tuple[float, Passes]:
        decoded = zip(self.lattices.after(passes), self.references, strict=True)
        weights, errors = tune_weights(decoded, self.words, self.acoustic_scale)
        return errors.wer, replace(passes, weights=weights)

    def _calibrated(self, passes: Passes) -> Passes:
        def examples(pair: tuple[WordLattice, Sequence[str]]) -> tuple[np.ndarray, list[bool]]:
            choice = choose_words(pair[0], passes.weights, passes.mbr)
            heard = [self.words[word] for word in pair[0].words[choice.arcs]]
            return evidence(pair[0], choice), which_are_right(pair[1], heard)

        each = thread_map(examples, zip(self.lattices.after(passes), self.references, strict=True))
        return replace(passes, calibration=calibrate(*map(np.concatenate, zip(*each, strict=True))))


def errors_of(
    lattices: Iterable[WordLattice], passes: Passes, references: Iterable[Sequence[str]], words: Sequence[str]
) -> Errors:
    heard = thread_map(lambda lattice: [words[word] for word in best_words(lattice, passes)], lattices)
    return sum(map(count_errors, references, heard), Errors())
