"""Word error rates."""

from collections.abc import Sequence
from dataclasses import dataclass

import kaldialign


@dataclass(frozen=True)
class Errors:
    words: int = 0  # in the reference
    substituted: int = 0
    deleted: int = 0
    inserted: int = 0

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def wer(self) -> float:
        """Per cent."""
        return 100 * (self.substituted + self.deleted + self.inserted) / max(self.words, 1)

    def figures(self) -> dict[str, float]:
        return {"wer": round(self.wer, 2), "correct": self.words - self.substituted - self.deleted, **vars(self)}


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    """
    >>> count_errors("a b c d".split(), "a x c".split()).wer
    50.0
    """
    if not reference:
        return Errors(inserted=len(hypothesis))
    edits = kaldialign.edit_distance(reference, hypothesis)
    return Errors(len(reference), edits["sub"], edits["del"], edits["ins"])
