"""Scoring a system's lattices against their references."""

from dataclasses import dataclass, field

import numpy as np

from tedasr.corpus.types import Utterance
from tedasr.scoring.oracle import oracle_errors
from tedasr.scoring.wer import Errors, count_errors, scored_words
from tedasr.search.word_lattice import WordLattice
from tedasr.transcripts.transcript import Segment


@dataclass
class Scorecard:
    words: list[str]  # of the graph's labels
    errors: Errors = field(default_factory=Errors)
    oracle_errors: int = 0

    def __post_init__(self) -> None:
        self._ids = {word: number for number, word in enumerate(self.words)}

    def add(self, utterance: Utterance, lattice: WordLattice, heard: Segment) -> None:
        if utterance.words is not None:
            reference = scored_words(utterance.words)
            self.errors += count_errors(reference, [word.word for word in heard.words])
            self.oracle_errors += oracle_errors(lattice, np.array([self._ids.get(word, -1) for word in reference], int))

    def figures(self) -> dict[str, float]:
        oracle = 100 * self.oracle_errors / max(self.errors.words, 1)
        return {"wer": round(self.errors.wer, 2), "oracle_wer": round(oracle, 2), **vars(self.errors)}
