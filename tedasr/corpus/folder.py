"""The files of a corpus, and the audio that each transcript names."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tedasr.corpus.audio import AUDIO_SUFFIXES, describe
from tedasr.corpus.types import Recording
from tedasr.errors import InputError
from tedasr.text.words import fold


def walk(root: Path) -> Iterator[Path]:
    """Every visible file below a folder, in order, through links too."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=_refuse):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be listed ({error.strerror}). Check its permissions.")


class AudioIndex:
    """Finds audio files by name, and remembers which were asked for."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        self.root = root
        self.files = [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES]
        self.found: dict[Path, Recording] = {}
        self._by_name = defaultdict(list)
        for path in self.files:
            self._by_name[fold(path.stem)].append(path)
            self._by_name[fold(path.name)].append(path)

    def find(self, name: str, transcript: Path, line: int) -> Recording | None:
        """The recording of that name that lies nearest to the transcript."""
        paths = self._by_name.get(fold(name), [])
        if len(paths) > 1:
            nearness = [(len(os.path.commonpath([path.parent, transcript])), -len(path.parts)) for path in paths]
            paths = [path for path, near in zip(paths, nearness, strict=True) if near == max(nearness)]
        if len(paths) > 1:
            raise InputError.at(transcript, line, f"'{name}' could be {paths[0]} or {paths[1]}. Remove one of them.")
        if paths and paths[0] not in self.found:
            self.found[paths[0]] = describe(paths[0], self.root)
        return self.found[paths[0]] if paths else None

    def require(self, name: str, transcript: Path, line: int) -> Recording:
        if recording := self.find(name, transcript, line):
            return recording
        remedy = f"Put {name}.wav (or .flac, .opus, .mp3, .sph) in {self.root}, or remove the line."
        raise InputError.at(transcript, line, f"there is no audio for '{name}'. {remedy}")
