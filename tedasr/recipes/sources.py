"""What a run reads, each with a key that follows its files."""

import glob
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tedasr.corpus.downloads import download
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Recording, Utterance, hours
from tedasr.errors import InputError
from tedasr.recipes.cache import contents_key, fingerprint
from tedasr.text.script import sentences_in
from tedasr.text.subtitles import Cue, read_subtitles

log = logging.getLogger(__name__)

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


@dataclass(frozen=True)
class Locator:
    """Turns the value of a key into paths that exist."""

    root: str | None
    downloads: Path

    def paths(self, key: str, places: Places) -> list[Path]:
        listed = places if isinstance(places, list) else [] if places is None else [places]
        return [path for place in listed for path in self._paths(key, str(place))]

    def _paths(self, key: str, place: str) -> list[Path]:
        if place.startswith(("http://", "https://")):
            return [download(place, self.downloads)]
        if place.startswith(SHIPPED):
            return [PACKAGE / place.removeprefix(SHIPPED)]
        if not place:
            raise InputError(f"{key} is empty. Give it a path.")
        root = Path(self.root or "").expanduser()
        if (path := root / Path(place).expanduser()).exists():
            return [path]
        for choice in place.split("|"):
            if matches := glob.glob(str(Path(choice).expanduser()).replace("[", "[[]"), root_dir=root):  # noqa: PTH207
                return [root / match for match in sorted(matches)]
        raise InputError(f"{key}: {path} does not exist. Check the path{', and data.root' if self.root else ''}.")

    def files(self, key: str, places: Places) -> list[SourceFile]:
        paths = self.paths(key, places)
        for path in paths:
            if not path.is_file():
                raise InputError(f"{key}: {path} is not a file. Name a file.")
        return [SourceFile(path) for path in paths]

    def file(self, key: str, place: str | None) -> SourceFile | None:
        if len(files := self.files(key, place)) > 1:
            raise InputError(f"{key} matches both {files[0].path} and {files[1].path}. Name one file.")
        return files[0] if files else None

    def material(self, key: str, places: Places) -> Material:
        utterances, talks = list[Utterance](), list[Subtitled]()
        for path in self.paths(key, places):
            corpus = read_corpus(path.absolute(), on_spare_fault=lambda error: log.warning("%s: %s", key, error))
            texts = {recording: corpus.subtitles_of(recording.path) for recording in corpus.unsegmented}
            subtitled = [Subtitled(recording, SourceFile(text)) for recording, text in texts.items() if text]
            if not subtitled and not any(utterance.words for utterance in corpus.utterances):
                layouts = (
                    "recordings with subtitles or STM files, LibriSpeech's layout, or Kaldi's or lhotse's listings"
                )
                raise InputError(f"{key}: {path} holds no transcribed speech. Give a folder of {layouts}.")
            rest = [recording.path for recording, text in texts.items() if not text]
            if rest := rest + [each.recording.path for each in corpus.utterances if each.words is None]:
                log.warning(
                    "%s: %d recordings have no transcript and are not used, such as %s", key, len(rest), rest[0]
                )
            utterances += [utterance for utterance in corpus.utterances if utterance.words is not None]
            talks += subtitled
        return Material(list(dict.fromkeys(utterances)), list(dict.fromkeys(talks)))
