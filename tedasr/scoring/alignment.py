"""Aligning a hypothesis with a reference that may have alternatives and optional words, as NIST's sclite does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tedasr.limits import UNTIMED_WORDS, require_at_most

SUBSTITUTION, GAP, OPTIONAL_GAP = 4, 3, 2


class Word(NamedTuple):
    text: str
    optional: bool = False  # it counts as correct when it is left out


Slot = Sequence[Sequence[Word]]  # alternatives, of which one is said
Pair = tuple[
    str | None, str | None
]  # the reference's word and the hypothesis's; both are empty for one left out freely


class _Row(NamedTuple):
    """The costs of reaching one reference word, for each length of the hypothesis. Their last bytes are enough."""

    costs: bytes
    word: Word | None  # none where alternatives join
    before: Sequence["_Row"]
    choices: np.ndarray | None = None  # of the alternative


def align(reference: Sequence[Slot], hypothesis: Sequence[str]) -> list[Pair]:
    remedy = "Give it with times, or as lines that pair up"
    require_at_most(min(len(reference), len(hypothesis)), UNTIMED_WORDS, "A text of {} words is one block", remedy)
    ids = {word: number for number, word in enumerate(hypothesis)}
    heard = np.array([ids[word] for word in hypothesis], np.int32)
    # Costs are kept less GAP for each hypothesis word, so that insertions are a running minimum.
    same, different = np.int32(-GAP), np.int32(SUBSTITUTION - GAP)

    def through(words: Sequence[Word], costs: np.ndarray, row: _Row) -> tuple[np.ndarray, _Row]:
        for word in words:
            paired = costs[:-1] + np.where(heard == ids.get(word.text, -1), same, different)
            costs = costs + (OPTIONAL_GAP if word.optional else GAP)
            np.minimum(costs[1:], paired, out=costs[1:])
            row = _Row(np.minimum.accumulate(costs, out=costs).astype(np.uint8).tobytes(), word, (row,))
        return costs, row

    costs, row = np.zeros(len(heard) + 1, np.int32), _Row(bytes(len(heard) + 1), None, ())
    for slot in reference:
        if len(slot) == 1:
            costs, row = through(slot[0], costs, row)
        else:
            ends, rows = zip(
                *(through(words, costs, row) for words in sorted(slot, key=lambda words: not words)), strict=True
            )
            costs = np.min(ends, axis=0)
            row = _Row(costs.astype(np.uint8).tobytes(), None, rows, np.argmin(ends, axis=0).astype(np.uint8))
    return _trace(row, hypothesis)


def _trace(row: _Row, hypothesis: Sequence[str]) -> list[Pair]:
    """From the end. Of equal moves, sclite takes a pairing, and then an insertion."""
    pairs, length = list[Pair](), len(hypothesis)
    while row.before:
        if row.word is None:
            assert row.choices is not None
            row = row.before[row.choices[length]]
            continue
        (said, optional), heard = row.word, hypothesis[length - 1] if length else None
        if (
            length
            and (row.before[0].costs[length - 1] + SUBSTITUTION * (said != heard) - GAP) % 256 == row.costs[length]
        ):
            pairs.append((said, heard))
            row, length = row.before[0], length - 1
        elif length and row.costs[length - 1] == row.costs[length]:
            pairs.append((None, heard))
            length -= 1
        else:
            pairs.append(("", "") if optional else (said, None))
            row = row.before[0]
    return [*((None, word) for word in hypothesis[:length]), *reversed(pairs)]
