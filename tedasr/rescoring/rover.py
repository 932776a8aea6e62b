"""ROVER (Fiscus, 1997): systems' words are aligned into slots, and each slot goes to a vote."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tedasr.scoring.wer import Errors, count_errors
from tedasr.transcripts.transcript import TimedWord, without_overlaps

Slot = list[TimedWord | None]  # what each system heard there

OPENING, MISMATCH = 1.0, 1.2  # the costs of a word that pairs with nothing, and of one that pairs with another word
VOTE_SHARES = (0.0, 0.2, 0.4, 0.6, 0.8)
NULL_CONFIDENCES = tuple(np.linspace(0, 1, 11).round(1).tolist())


@dataclass
class Voting:
    """A candidate scores the sum, over the systems that heard it, of `votes` + (1 - `votes`) × their confidence."""

    votes: float = 0.0
    null_confidence: float = 0.5  # of a system that heard no word in the slot


def align_systems(hypotheses: Sequence[Sequence[TimedWord]]) -> list[Slot]:
    slots: list[Slot] = []
    for known, words in enumerate(hypotheses):
        slots = [
            [*([None] * known if slot is None else slots[slot]), None if word is None else words[word]]
            for slot, word in _pair(slots, words)
        ]
    return slots


def vote(slots: Iterable[Slot], voting: Voting) -> list[TimedWord]:
    """A winner has the times of its surest voter. Its confidence is its voters' sum over the number of systems."""
    chosen = []
    for slot in slots:
        scores: dict[str | None, float] = {}
        for each in slot:
            name, confidence = (each.word, each.confidence) if each else (None, voting.null_confidence)
            scores[name] = scores.get(name, 0) + voting.votes + (1 - voting.votes) * confidence
        winner = max(scores, key=scores.__getitem__)
        if voters := [each for each in slot if each and each.word == winner]:
            confidence = round(sum(each.confidence for each in voters) / len(slot), 3)
            chosen.append(max(voters, key=lambda each: each.confidence)._replace(confidence=confidence))
    return without_overlaps(chosen)


def tune_voting(dev: Sequence[tuple[list[Slot], Sequence[str]]]) -> Voting:
    """From aligned utterances with their references. Of equals, the nearest to the default wins."""

    def errors(voting: Voting) -> tuple[float, float]:
        each = (count_errors(said, [word.word for word in vote(slots, voting)]) for slots, said in dev)
        return sum(each, Errors()).wer, voting.votes + abs(voting.null_confidence - Voting.null_confidence)

    return min((Voting(*choice) for choice in product(VOTE_SHARES, NULL_CONFIDENCES)), key=errors)


def _apartness(word: TimedWord, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """0 for the same span, 1 for spans that only touch, and up to 3 beyond."""
    shared, whole = (
        np.minimum(ends, word.end) - np.maximum(starts, word.start),
        np.maximum(ends, word.end) - np.minimum(starts, word.start),
    )
    return 1 - shared / whole.clip(min=0.01) * np.where(shared > 0, 1, 2)


def _pair(slots: list[Slot], words: Sequence[TimedWord]) -> list[tuple[int | None, int | None]]:
    """The cheapest alignment, in which words pair the less readily the further apart they lie in time."""
    names, starts, ends = (np.array([word[field] for word in words]) for field in range(3))
    ramp = OPENING * np.arange(len(words) + 1)
    totals, pairings = [ramp], []
    for slot in slots:
        costs = [MISMATCH * (names != each.word) + _apartness(each, starts, ends) for each in slot if each]
        pairings.append(totals[-1][:-1] + np.min(costs, axis=0))
        row = np.minimum(totals[-1] + OPENING, np.r_[np.inf, pairings[-1]])
        totals.append(np.minimum.accumulate(row - ramp) + ramp)
    i, j, pairs = len(slots), len(words), list[tuple[int | None, int | None]]()
    while i or j:
        paired = i > 0 and j > 0 and totals[i][j] > pairings[i - 1][j - 1] - 1e-9
        takes_slot = paired or (i > 0 and totals[i][j] > totals[i - 1][j] + OPENING - 1e-9)
        takes_word = paired or not takes_slot
        i, j = i - takes_slot, j - takes_word
        pairs.append((i if takes_slot else None, j if takes_word else None))
    return pairs[::-1]
