"""From the places that settings name to files and corpora."""

import glob
import logging
from dataclasses import dataclass
from pathlib import Path

from tedasr.corpus.downloads import download
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Utterance
from tedasr.errors import InputError
from tedasr.recipes.sources import PACKAGE, SHIPPED, Material, Places, SourceFile, Subtitled

log = logging.getLogger(__name__)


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
