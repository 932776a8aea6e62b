"""The subtitles or plain transcript that lie beside a recording."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from tedasr.errors import InputError
from tedasr.text.words import fold

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".txt")  # in order of preference
_TAGS = re.compile(r"(?:\.(?:[a-z]{2,3}(?:[-_][\w-]+)?|english|auto|forced|default|transcript))*")
_ENGLISH = re.compile(r"\.(?:eng?|english)(?![a-z])")
_OF_NO_LANGUAGE = re.compile(r"\.(?:sdh|cc|auto|default|transcript)(?![a-z])")


class SubtitleIndex:
    """`talk.mp4` goes with `talk.srt`, `talk.mp4.srt` or `talk.en.srt`."""

    def __init__(self, files: Callable[[], Iterable[Path]], recordings: Iterable[Path]) -> None:
        self._files, self._recordings = files, recordings

    @cached_property
    def _found(self) -> dict[Path, list[tuple[str, Path]]]:
        """Only on demand: transcribing one file of a large folder should not list the others."""
        names = {(path.parent, fold(name)): path for path in self._recordings for name in (path.stem, path.name)}
        found = defaultdict(list)
        for file in (file for file in self._files() if file.suffix.lower() in SUFFIXES):
            name, tags = fold(file.stem), ""
            while (file.parent, name) not in names and "." in name:
                name, _, tag = name.rpartition(".")
                tags = f".{tag}{tags}"
            if (file.parent, name) in names and _TAGS.fullmatch(tags):
                found[names[file.parent, name]].append((_OF_NO_LANGUAGE.sub("", tags), file))
        return found

    def __contains__(self, recording: Path) -> bool:
        return recording in self._found

    def beside(self, recording: Path) -> Path | None:
        """Of several languages, English is taken."""
        found = self._found.get(recording, [])
        chosen = [(tags, file) for tags, file in found if not tags or _ENGLISH.match(tags)]
        if not chosen and len({tags for tags, _ in found}) > 1:
            raise InputError(
                f"{recording} has subtitles in several languages. Name the spoken one {recording.stem}.srt."
            )
        ranked = sorted(
            chosen or found,
            key=lambda each: ("forced" in each[0], SUFFIXES.index(each[1].suffix.lower()), len(each[0])),
        )
        return ranked[0][1] if ranked else None
