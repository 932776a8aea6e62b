"""What a run reads, each with a key that follows its files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tedasr.corpus.types import Recording, Utterance, hours
from tedasr.recipes.cache import contents_key, fingerprint
from tedasr.text.script import sentences_in
from tedasr.text.subtitles import Cue, read_subtitles

PACKAGE = Path(__file__).parent.parent
SHIPPED = "tedasr://"  # the start of a path within the package
Places = Any  # one path or URL, or a list of them


@dataclass(frozen=True)
class SourceFile:
    path: Path

    @cached_property
    def key(self) -> str:
        return contents_key(self.path)


@dataclass(frozen=True)
class Audio:
    """Utterances without regard to their words, so that a changed transcript does not cost new features."""

    utterances: list[Utterance]

    @cached_property
    def key(self) -> str:
        """Audio is too large to hash, so a file is known by its place, size and times."""
        paths = {utterance.recording.path for utterance in self.utterances}
        stats = {path: path.stat() for path in paths}
        files = {p: (str(p.resolve()), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in stats.items()}
        speakers = {speaker: number for number, speaker in enumerate(dict.fromkeys(u.speaker for u in self.utterances))}
        return fingerprint(
            [(files[u.recording.path], u.start, u.end, u.channel, speakers[u.speaker]) for u in self.utterances]
        )


@dataclass(frozen=True)
class Speech:
    """Utterances with their words."""

    utterances: list[Utterance]

    @cached_property
    def audio(self) -> Audio:
        return Audio(self.utterances)

    @cached_property
    def sentences(self) -> list[tuple[str, ...]]:
        return [utterance.words or () for utterance in self.utterances]

    @cached_property
    def key(self) -> str:
        return fingerprint(self.audio, self.sentences, [utterance.talk for utterance in self.utterances])

    @property
    def hours(self) -> float:
        return hours(self.utterances)


@dataclass(frozen=True)
class Subtitled:
    """A whole recording, with its subtitles or plain transcript."""

    recording: Recording
    file: SourceFile

    @cached_property
    def whole(self) -> Utterance:
        return Utterance(
            self.recording, 0.0, self.recording.seconds, str(self.recording.path), talk=self.recording.name
        )

    @cached_property
    def cues(self) -> list[Cue]:
        return read_subtitles(self.file.path).cues

    @property
    def key(self) -> str:
        return fingerprint(Audio([self.whole]), self.file)


@dataclass(frozen=True)
class Material:
    """A corpus as it comes: transcribed utterances, and talks that are still to be labelled."""

    utterances: list[Utterance]
    talks: list[Subtitled]

    @property
    def pieces(self) -> list[Utterance]:
        return self.utterances + [talk.whole for talk in self.talks]

    def only(self, pieces: list[Utterance]) -> "Material":
        kept = set(pieces)
        return Material([each for each in pieces if each.words is not None], [t for t in self.talks if t.whole in kept])

    @cached_property
    def sentences(self) -> list[tuple[str, ...]]:
        return Speech(self.utterances).sentences + [each for talk in self.talks for each in sentences_in(talk.cues)]

    @property
    def key(self) -> str:
        return fingerprint(self.sentences)
