"""How the training speakers used the lexicon: which pronunciations, how often a pause, and which other sounds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tedasr.hmm.tree import Tree
from tedasr.search.transitions import BETWEEN, positions, starts_phone, starts_word_or_silence, tied_states
from tedasr.text.lexicon import SILENCE, Lexicon
from tedasr.text.words import EVENTS

SILENCE_PRIOR = 5  # occurrences' worth of the overall rate, added to each word's own


@dataclass(frozen=True)
class Usage:
    """By default nothing is known: pronunciations are alike, and a silence is as likely as not."""

    silence: float = 0.5
    silence_after: dict[str, float] = field(default_factory=dict)
    pronunciations: dict[str, list[float]] = field(default_factory=dict)  # each one's probability over the likeliest's
    events: dict[str, float] = field(default_factory=dict)  # how often for each word

    def silence_probabilities(self, lexicon: Lexicon) -> np.ndarray:
        """[words]"""
        return np.array([self.silence_after.get(word, self.silence) for word in lexicon.words])

    def pronunciation_costs(self, lexicon: Lexicon) -> np.ndarray:
        """[pronunciations]"""
        costs = np.zeros(lexicon.first_pronunciation[-1])
        for word, first in zip(lexicon.words, lexicon.first_pronunciation.tolist(), strict=False):
            if word in self.pronunciations:
                costs[first : first + len(self.pronunciations[word])] = -np.log(self.pronunciations[word])
        return costs


def estimate_usage(aligned: Iterable[tuple[Sequence[str], np.ndarray]], lexicon: Lexicon, tree: Tree) -> Usage:
    """From transcripts with their alignments. The silences at an utterance's ends say nothing of its words."""
    said, followed, paused, events = (
        Counter[tuple[str, tuple[str, ...]]](),
        Counter[str](),
        Counter[str](),
        Counter[str](),
    )
    for transcript, alignment in aligned:
        events.update(word for word in transcript if word in EVENTS)
        words = [word for word in transcript if word not in EVENTS]
        entries = alignment[starts_phone(alignment)]
        phones, between = tree.phones[tied_states(entries)].tolist(), (positions(entries) == BETWEEN).tolist()
        starts = np.flatnonzero(starts_word_or_silence(entries)).tolist()
        spans = [
            (start, end) for start, end in zip(starts, [*starts[1:], len(phones)], strict=True) if not between[start]
        ]
        for number, (word, (start, end)) in enumerate(zip(words, spans, strict=True), 1):
            said[word, tuple(lexicon.phones[phone] for phone in phones[start:end])] += 1
            if number < len(words):
                followed[word] += 1
                paused[word] += phones[end] == SILENCE

    silence = (paused.total() + 1) / (followed.total() + 2)
    silence_after = {
        word: (paused[word] + SILENCE_PRIOR * silence) / (n + SILENCE_PRIOR) for word, n in followed.items()
    }
    pronunciations = {}
    for word in dict.fromkeys(word for word, _ in said):
        if len(counts := [said[word, variant] + 1 for variant in lexicon.entries.get(word, ())]) > 1:
            pronunciations[word] = [count / max(counts) for count in counts]
    rates = {event: count / (said.total() + events.total()) for event, count in events.items()}
    return Usage(silence, silence_after, pronunciations, rates)
