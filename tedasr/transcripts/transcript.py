"""What was heard in a recording."""

from dataclasses import dataclass
from typing import NamedTuple

from tedasr.corpus.types import Gender, Recording


class TimedWord(NamedTuple):
    word: str
    start: float  # seconds into the recording
    end: float
    confidence: float  # the probability that it is right


def without_overlaps(words: list[TimedWord]) -> list[TimedWord]:
    """Words from different paths or systems may overlap. Each such pair meets in the middle."""
    edges = [time for word in words for time in (word.start, word.end)]
    for at in range(2, len(edges), 2):
        if edges[at] < edges[at - 1]:
            edges[at - 1] = edges[at] = round(max((edges[at - 1] + edges[at]) / 2, edges[at - 2]), 3)
            edges[at + 1] = max(edges[at + 1], edges[at])
    return [
        word._replace(start=start, end=end) for word, start, end in zip(words, edges[::2], edges[1::2], strict=True)
    ]


class Segment(NamedTuple):
    start: float
    end: float
    words: list[TimedWord]
    channel: int = 0
    speaker: str = ""
    gender: Gender | None = None

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)


@dataclass(frozen=True)
class Transcript:
    recording: Recording
    segments: list[Segment]  # in order of time

    @property
    def words(self) -> list[TimedWord]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)
