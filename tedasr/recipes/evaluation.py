"""Scoring a system's lattices against their references."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from tedasr.recipes.system import Decoded, System
from tedasr.scoring.oracle import oracle_errors
from tedasr.scoring.tuning import tune_weights
from tedasr.scoring.wer import Errors, count_errors
from tedasr.search.word_lattice import Weights
from tedasr.text.words import without_marks
from tedasr.transcripts.transcript import Segment


class Scorecard:
    def __init__(self, words: list[str]) -> None:
        self._ids = {word: number for number, word in enumerate(words)}
        self._talks: dict[str, Errors] = defaultdict(Errors)
        self._oracle_errors = 0

    def add(self, decoded: Decoded, heard: Segment) -> None:
        if decoded.utterance.words is not None:
            reference = without_marks(decoded.utterance.words)
            self._talks[decoded.utterance.talk] += count_errors(reference, [word.word for word in heard.words])
            ids = np.array([self._ids.get(word, -1) for word in reference], int)
            self._oracle_errors += oracle_errors(decoded.lattice, ids)

    def figures(self) -> dict[str, Any]:
        total = sum(self._talks.values(), Errors())
        oracle = round(100 * self._oracle_errors / max(total.words, 1), 2)
        talks = {talk: errors.figures() for talk, errors in self._talks.items()}
        return {**total.figures(), "oracle_wer": oracle, "talks": talks}


def tune(system: System, decoded: Iterable[Decoded]) -> tuple[Weights, Errors]:
    references = ((each.lattice, without_marks(each.utterance.words)) for each in decoded)
    return tune_weights(references, system.words, system.settings.search.acoustic_scale)
