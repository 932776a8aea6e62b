"""The files of a corpus, and the audio that each transcript names."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tedasr.corpus.audio import CONTAINER_SUFFIXES, PLAIN_SUFFIXES, describe
from tedasr.corpus.types import Recording
from tedasr.errors import AudioError, InputError, OnFault
from tedasr.text.words import fold


def walk(root: Path) -> Iterator[Path]:
    """Every visible file below a folder, in order, through links too. What a training run wrote there is no input."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=_refuse):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith(".") and not _is_run(Path(folder, name))
        )
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _is_run(folder: Path) -> bool:
    return os.path.exists(folder / "system" / "system.json") and os.path.exists(folder / "labels")  # noqa: PTH110


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be listed ({error.strerror}). Check its permissions.")


class AudioIndex:
    """Finds recordings by name, and remembers which were asked for. A video gives way to audio of the same name."""

    def __init__(self, root: Path, files: list[Path], on_fault: OnFault) -> None:
        self.root, self._on_fault = root, on_fault
        plain = {path.with_suffix("") for path in files if path.suffix.lower() in PLAIN_SUFFIXES}
        self.files = [
            path
            for path in files
            if path.suffix.lower() in PLAIN_SUFFIXES
            or (path.suffix.lower() in CONTAINER_SUFFIXES and path.with_suffix("") not in plain)
        ]
        self.found: dict[Path, Recording | None] = {}
        self._by_name = defaultdict(list)
        for path in self.files:
            self._by_name[fold(path.stem)].append(path)
            self._by_name[fold(path.name)].append(path)

    def described(self, path: Path) -> Recording | None:
        """Nothing, for a file that cannot be read."""
        if path not in self.found:
            try:
                self.found[path] = describe(path, self.root)
            except AudioError as error:
                self.found[path] = None
                self._on_fault(error)
        return self.found[path]

    def find(self, name: str, transcript: Path, line: int) -> Path | None:
        """The recording of that name that lies nearest to the transcript."""
        paths = self._by_name.get(fold(name), [])
        if len(paths) > 1:
            paths = [path for path in paths if path.suffix.lower() in PLAIN_SUFFIXES] or paths
            nearness = [(len(os.path.commonpath([path.parent, transcript])), -len(path.parts)) for path in paths]
            paths = [path for path, near in zip(paths, nearness, strict=True) if near == max(nearness)]
        if len(paths) > 1:
            raise InputError.at(transcript, line, f"'{name}' could be {paths[0]} or {paths[1]}. Remove one of them.")
        return paths[0] if paths else None

    def require(self, name: str, transcript: Path, line: int) -> Path:
        if path := self.find(name, transcript, line):
            return path
        remedy = f"Put {name}.wav (or .flac, .opus, .mp3, .mp4) in {self.root}, or remove the line."
        raise InputError.at(transcript, line, f"there is no audio for '{name}'. {remedy}")

    def locate(self, written: str, listing: Path, line: int) -> Path:
        """A listing's paths are relative to where its recipe ran, which is here or a folder above the listing."""
        for base in (listing.parent, Path(), *listing.absolute().parents[1:]):
            if (path := base / written).is_file():
                return path
        raise InputError.at(listing, line, f"there is no file {written}. Write the audio's whole path.")
