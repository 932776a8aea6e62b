"""Word error rates."""

from collections.abc import Sequence
from dataclasses import dataclass

import kaldialign
import numpy as np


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


def which_are_right(reference: Sequence[str], hypothesis: Sequence[str]) -> list[bool]:
    """
    >>> which_are_right("a b c d".split(), "a x c".split())
    [True, False, True]
    """
    return [said == heard for said, heard in paired(reference, hypothesis) if heard]


def paired(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[str, str]]:
    """A word with no partner has an empty one."""
    return list(kaldialign.align(reference, hypothesis, ""))


def normalised_cross_entropy(confidences: np.ndarray, right: np.ndarray) -> float | None:
    """NIST's measure: 1 for confidences that are never wrong, and 0 for the share of right words given to all."""
    if right.all() or not right.any():
        return None
    logs = np.log(np.where(right, confidences, 1 - confidences).clip(1e-7, 1))
    return round(float(1 - logs.sum() / np.log(np.where(right, right.mean(), 1 - right.mean())).sum()), 3)
