"""A hypothesis's errors by talk and in total, its confusions, and how far its WER can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tedasr.errors import InputError
from tedasr.scoring.alignment import Pair
from tedasr.scoring.files import HYPOTHESIS_KINDS, REFERENCE_KINDS, read_source
from tedasr.scoring.pairing import Aligned, align_sources
from tedasr.scoring.wer import Errors, normalised_cross_entropy

COMMONEST = 10
RESAMPLINGS = 2000
FEWEST_TALKS = 10  # errors within a talk go together, so whole talks are resampled where there are this many
BLOCK_WORDS = 50  # otherwise, runs of this many reference words


def score(ref: Path, hyp: Path, other: Path | None = None, normalise: bool = True) -> dict[str, Any]:
    """With an `other` hypothesis, the result also has its WER less that of `hyp`."""
    reference = read_source(ref, REFERENCE_KINDS)
    aligned = list(align_sources(reference, read_source(hyp, HYPOTHESIS_KINDS), normalise))
    talks: dict[str, Errors] = defaultdict(Errors)
    for segment in aligned:
        talks[segment.talk] += _errors(segment.pairs)
    if not (total := sum(talks.values(), Errors())).words:
        raise InputError(f"{ref} holds no words to score against. Check the path.")
    words, wrong = _units(aligned, list(talks))
    figures: dict[str, Any] = {**total.figures(), "interval": bootstrap(wrong, words)}
    if other:
        rival = list(align_sources(reference, read_source(other, HYPOTHESIS_KINDS), normalise))
        _, rivals_wrong = _units(rival, list(talks), len(words))
        wer = sum((_errors(segment.pairs) for segment in rival), Errors()).wer
        difference = {"difference": round(wer - total.wer, 2), "interval": bootstrap(rivals_wrong - wrong, words)}
        figures["other"] = {"wer": round(wer, 2), **difference}
    return figures | _confidence(aligned) | _commonest(aligned) | {"talks": {t: e.figures() for t, e in talks.items()}}


def bootstrap(errors: np.ndarray, words: np.ndarray) -> list[float] | None:
    """The 95% interval of 100 Σ errors / Σ words over units that are drawn again (Bisani and Ney, 2004)."""
    if len(words) < 2:
        return None
    drawn = np.random.default_rng(0).integers(len(words), size=(RESAMPLINGS, len(words)), dtype=np.int32)
    return list(
        np.percentile(100 * errors[drawn].sum(1) / words[drawn].sum(1).clip(min=1), [2.5, 97.5]).round(2).tolist()
    )


def _errors(pairs: Sequence[Pair]) -> Errors:
    wrong = [pair for pair in pairs if pair[0] != pair[1]]
    inserted, deleted = (sum(pair[side] is None for pair in wrong) for side in (0, 1))
    return Errors(len(pairs) - inserted, len(wrong) - inserted - deleted, deleted, inserted)


def _units(aligned: list[Aligned], talks: list[str], count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The reference words and the errors of each unit."""
    said = np.array([pair[0] is not None for segment in aligned for pair in segment.pairs], bool)
    wrong = np.array([pair[0] != pair[1] for segment in aligned for pair in segment.pairs], bool)
    if len(talks) >= FEWEST_TALKS:
        numbers = {talk: number for number, talk in enumerate(talks)}
        units = np.repeat([numbers[segment.talk] for segment in aligned], [len(segment.pairs) for segment in aligned])
        count = len(talks)
    else:
        count = count or max(int(said.sum()) // BLOCK_WORDS, 1)
        units = (said.cumsum() - 1).clip(min=0) * count // max(said.sum(), 1)
    return np.bincount(units, said, count), np.bincount(units, wrong, count)


def _confidence(aligned: list[Aligned]) -> dict[str, float | None]:
    confidences = [confidence for segment in aligned for confidence in segment.confidences]
    if not confidences or None in confidences:
        return {}
    right = [said == heard for segment in aligned for said, heard in segment.pairs if heard]
    return {"normalised_cross_entropy": normalised_cross_entropy(np.array(confidences), np.array(right))}


def _commonest(aligned: list[Aligned]) -> dict[str, list[list[Any]]]:
    wrong = Counter(pair for segment in aligned for pair in segment.pairs if pair[0] != pair[1]).most_common()
    return {
        "confusions": [[said, heard, n] for (said, heard), n in wrong if said and heard][:COMMONEST],
        "deletions": [[said, n] for (said, heard), n in wrong if not heard][:COMMONEST],
        "insertions": [[heard, n] for (said, heard), n in wrong if not said][:COMMONEST],
    }
