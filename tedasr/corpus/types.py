"""Recordings, and the stretches of them that are trained on or decoded."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field, replace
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

    @property
    def field(self) -> str:
        """Its name in NIST's files, whose fields are parted by spaces."""
        return "_".join(self.path.stem.split())


@dataclass(frozen=True)
class Utterance:
    recording: Recording
    start: float
    end: float
    speaker: str  # the unit of normalisation: something unique to a talk, a space, and a name within it
    words: tuple[str, ...] | None = None
    channel: int | None = None  # by default the channels are mixed
    talk: str = ""  # a short name, for reports
    gender: Gender | None = None
    written: str = field(default="", compare=False)  # its words as the transcript has them

    @property
    def speaker_name(self) -> str:
        return self.speaker.rpartition(" ")[2]

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def __str__(self) -> str:
        return f"{self.recording.name} ({self.start:.2f} to {self.end:.2f} s)"


@dataclass(frozen=True)
class Corpus:
    recordings: list[Recording]  # those that transcripts describe
    utterances: list[Utterance]
    unsegmented: list[Recording]  # the others
    subtitles_of: Callable[[Path], Path | None]  # the subtitles or plain transcript beside one of those


def by_speaker(utterances: Iterable[Utterance]) -> list[list[Utterance]]:
    talks: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        talks.setdefault(utterance.speaker, []).append(utterance)
    return list(talks.values())


def respelt_utterances(utterances: Iterable[Utterance], known: Container[str]) -> list[Utterance]:
    return [replace(u, words=tuple(respelt(word, known) for word in u.words)) if u.words else u for u in utterances]


def hours(utterances: Iterable[Utterance]) -> float:
    return sum(utterance.seconds for utterance in utterances) / 3600
