"""Which of a talk's speech to train on, and with which words (Naptali and Kawahara)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from tedasr.corpus.types import Utterance
from tedasr.supervision.matching import UNMATCHED, match_words

SHORTEST_RUN = 2
CHANCE = 0.25  # no more of a talk's words than this match a text that is not its own
LONGEST_MARGIN = 0.5  # seconds of a pause that a run takes with it


class Filter(StrEnum):
    words = "words"  # word-to-word: runs of matching words
    wer = "wer"  # whole utterances with a low WER against the subtitles
    both = "both"  # those, and the runs of the others
    alignment = "alignment"  # Edinburgh's way: the words that long alignment finds


class Word(NamedTuple):
    word: str
    start: float
    end: float
    matches: bool = False


class Checked(NamedTuple):
    utterance: Utterance
    words: list[Word]
    written: Sequence[str] = ()  # its stretch of the subtitles

    @property
    def wer(self) -> float:
        errors = Levenshtein.distance(self.written, [word.word for word in self.words])
        return 100 * errors / len(self.written) if self.written else math.inf


def checked(heard: Sequence[Checked], written: Sequence[str]) -> Iterator[Checked]:
    """An utterance's subtitles run from its first match to its last, and on by as many words as it heard beyond."""
    places = match_words([word.word for each in heard for word in each.words], written, SHORTEST_RUN)
    matched = np.r_[-1, places[places != UNMATCHED], len(written)]
    for (utterance, words, _), own in zip(
        heard, np.split(places, np.cumsum([len(e.words) for e in heard])), strict=False
    ):
        start, end, hits = 0, 0, np.flatnonzero(own != UNMATCHED)
        if len(hits):
            first, last = np.searchsorted(matched, own[hits[[0, -1]]])
            start = max(matched[first] - hits[0], matched[first - 1] + 1)
            end = min(matched[last] + len(own) - hits[-1], matched[last + 1])
        marked = [word._replace(matches=bool(place != UNMATCHED)) for word, place in zip(words, own, strict=True)]
        yield Checked(utterance, marked, written[start:end])


def accuracy(heard: Sequence[Checked], written: Sequence[str]) -> float:
    """100 less the WER of a whole talk against its subtitles, and at least 0."""
    errors = Levenshtein.distance(written, [word.word for each in heard for word in each.words])
    return round(max(100 - 100 * errors / max(len(written), 1), 0), 1)


def is_mismatch(heard: Sequence[Checked], written: Sequence[str]) -> bool:
    """Either side may cover only part of the other."""
    matches = [word.matches for each in heard for word in each.words]
    return sum(matches) <= CHANCE * min(len(matches), len(written))


def labels(heard: Sequence[Checked], chosen: Filter, max_wer: float) -> Iterator[Utterance]:
    """The words are the decoder's, which restores some of what the subtitles left out."""
    for each in heard:
        if chosen in (Filter.wer, Filter.both) and each.words and each.wer <= max_wer:
            yield replace(each.utterance, words=tuple(word.word for word in each.words))
        elif chosen != Filter.wer:
            yield from _runs(each.utterance, each.words)


def references(heard: Sequence[Checked]) -> Iterator[Utterance]:
    """For dev and test: whole utterances with their subtitles. Labels would hold only what is easy to recognise."""
    return (replace(each.utterance, words=tuple(each.written)) for each in heard if each.written)


def _runs(utterance: Utterance, words: list[Word]) -> Iterator[Utterance]:
    for matches, members in groupby(range(len(words)), lambda index: words[index].matches):
        if matches and len(run := list(members)) >= SHORTEST_RUN:
            first, last, start, end = words[run[0]], words[run[-1]], utterance.start, utterance.end
            if run[0]:
                start = first.start - min(max(first.start - words[run[0] - 1].end, 0) / 2, LONGEST_MARGIN)
            if run[-1] + 1 < len(words):
                end = last.end + min(max(words[run[-1] + 1].start - last.end, 0) / 2, LONGEST_MARGIN)
            yield replace(utterance, start=round(start, 3), end=round(end, 3), words=tuple(words[i].word for i in run))
