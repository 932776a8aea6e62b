"""The words and phones of a best path, with their times."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tedasr.hmm.tree import Tree
from tedasr.search.lattice import Lattice
from tedasr.search.transitions import BETWEEN, positions, starts_phone, starts_word_or_silence, tied_states


class Said(NamedTuple):
    word: str
    start: int  # frames, counted through all of a talk's utterances
    transitions: np.ndarray

    @property
    def end(self) -> int:
        return self.start + len(self.transitions)

    def phones(self, tree: Tree) -> list[tuple[int, int, int]]:
        """Each phone, with its start and end."""
        starts = np.flatnonzero(starts_phone(self.transitions))
        phones, edges = tree.phones[tied_states(self.transitions[starts])], [*(self.start + starts).tolist(), self.end]
        return [(phone, *span) for phone, span in zip(phones.tolist(), pairwise(edges), strict=True)]


def words_of(path: Lattice, words: list[str], offset: int) -> list[Said]:
    """A last word that the path does not finish is left out."""
    starts = np.flatnonzero(starts_word_or_silence(path.transitions))
    spoken = positions(path.transitions[starts]) != BETWEEN
    spans = zip(starts[spoken].tolist(), np.r_[starts[1:], len(path.transitions)][spoken].tolist(), strict=True)
    return [
        Said(words[label], offset + start, path.transitions[start:end])
        for label, (start, end) in zip(path.word_sequence(), spans, strict=False)
    ]
