"""Scoring what was heard against its references."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tedasr.corpus.types import Utterance
from tedasr.recipes.system import Decoded, Heard, System
from tedasr.scoring.oracle import oracle_errors
from tedasr.scoring.tuning import tune_weights
from tedasr.scoring.wer import Errors, count_errors, normalised_cross_entropy, paired, which_are_right
from tedasr.text.words import without_marks

WORST = 10  # utterances that are kept for the report


class Scorecard:
    def __init__(self, words: Sequence[str] = ()) -> None:
        """`words` are those of the lattices' labels."""
        self._ids = {word: number for number, word in enumerate(words)}
        self._talks: dict[str, Errors] = defaultdict(Errors)
        self._worst: list[tuple[int, str, list[str], list[str]]] = []
        self._oracle_errors: list[int] = []
        self._confidences, self._right = list[float](), list[bool]()

    @classmethod
    def joined(cls, parts: Iterable["Scorecard"]) -> "Scorecard":
        whole = cls()
        for part in parts:
            for talk, errors in part._talks.items():
                whole._talks[talk] += errors
            whole._worst = heapq.nlargest(WORST, whole._worst + part._worst)
            whole._oracle_errors += part._oracle_errors
            whole._confidences += part._confidences
            whole._right += part._right
        return whole

    def add(self, heard: Heard) -> None:
        if heard.utterance.words is None:
            return
        said, words = reference(heard.utterance), [word.word for word in heard.segment.words]
        self._talks[heard.utterance.talk] += (errors := count_errors(said, words))
        if wrong := errors.substituted + errors.deleted + errors.inserted:
            self._worst = heapq.nlargest(WORST, [*self._worst, (wrong, str(heard.utterance), said, words)])
        self._confidences += [word.confidence for word in heard.segment.words]
        self._right += which_are_right(said, words)
        if heard.lattice:
            self._oracle_errors.append(
                oracle_errors(heard.lattice, np.array([self._ids.get(w, -1) for w in said], int))
            )

    def figures(self) -> dict[str, Any]:
        total = sum(self._talks.values(), Errors())
        figures: dict[str, Any] = total.figures()
        if self._oracle_errors:
            figures["oracle_wer"] = round(100 * sum(self._oracle_errors) / max(total.words, 1), 2)
        figures["normalised_cross_entropy"] = normalised_cross_entropy(
            np.array(self._confidences), np.array(self._right)
        )
        figures["worst"] = [
            {"utterance": name, "errors": wrong, "words": paired(said, words)}
            for wrong, name, said, words in self._worst
        ]
        return {**figures, "talks": {talk: errors.figures() for talk, errors in self._talks.items()}}


def reference(utterance: Utterance) -> list[str]:
    return without_marks(utterance.words)


def first_pass_wer(system: System, decoded: Iterable[Decoded]) -> float:
    """Under the weights that suit these lattices best."""
    references = ((each.lattice, reference(each.utterance)) for each in decoded)
    return tune_weights(references, system.words, system.settings.search.acoustic_scale)[1].wer
