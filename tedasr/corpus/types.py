"""Recordings, and the stretches of them that are trained on or decoded."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tedasr.text.words import respelt

Gender = Literal["female", "male"]
GENDERS: tuple[Gender, ...] = ("female", "male")


@dataclass(frozen=True)
class Recording:
    path: Path
    name: str  # its path below the corpus's folder, without the extension
    seconds: float
    channels: int


@dataclass(frozen=True)
class Utterance:
    recording: Recording
    start: float
    end: float
    speaker: str  # unique to one speaker in one talk, which is the unit of normalisation
    words: tuple[str, ...] | None = None
    channel: int | None = None  # by default the channels are mixed
    talk: str = ""  # a short name, for reports
    gender: Gender | None = None

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def __str__(self) -> str:
        return f"{self.recording.name} ({self.start:.2f} to {self.end:.2f} s)"


@dataclass(frozen=True)
class Corpus:
    recordings: list[Recording]  # those that transcripts describe
    utterances: list[Utterance]
    untranscribed: list[Path]  # the other audio files in its folder


def by_speaker(utterances: Iterable[Utterance]) -> list[list[Utterance]]:
    talks: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        talks.setdefault(utterance.speaker, []).append(utterance)
    return list(talks.values())


def respelt_utterances(utterances: Iterable[Utterance], known: Container[str]) -> list[Utterance]:
    return [replace(u, words=tuple(respelt(word, known) for word in u.words)) if u.words else u for u in utterances]


def hours(utterances: Iterable[Utterance]) -> float:
    return sum(utterance.seconds for utterance in utterances) / 3600
