"""The files of a corpus, and the audio that each transcript names."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tedasr.corpus.audio import PLAIN_SUFFIXES, TRACK_SUFFIXES, VIDEO_SUFFIXES, describe
from tedasr.corpus.types import Recording
from tedasr.errors import AudioError, InputError, OnFault
from tedasr.text.words import fold

_RANKS = {suffix: rank for rank, kind in enumerate((PLAIN_SUFFIXES, TRACK_SUFFIXES, VIDEO_SUFFIXES)) for suffix in kind}


def walk(root: Path) -> Iterator[Path]:
    """Every visible file below a folder, in order and through links, but for the labels that a run wrote there."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=_refuse):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        is_run = Path(folder, "system", "system.json").is_file()
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and not (is_run and name == "labels"))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be listed ({error.strerror}). Check its permissions.")


class AudioIndex:
    """Finds recordings by name, and remembers which were asked for. A video gives way to audio of the same name."""

    def __init__(self, root: Path, files: list[Path], on_fault: OnFault) -> None:
        self.root, self._on_fault = root, on_fault
        best: dict[Path, int] = {}
        ranks = {path: _RANKS[path.suffix.lower()] for path in files if path.suffix.lower() in _RANKS}
        for path, rank in ranks.items():
            best[path.with_suffix("")] = min(rank, best.get(path.with_suffix(""), rank))
        self.files = [path for path, rank in ranks.items() if rank == best[path.with_suffix("")]]
        self.found: dict[Path, Recording | None] = {}
        self._absent, self._by_name = set[str](), defaultdict(list)
        for path in self.files:
            self._by_name[fold(path.stem)].append(path)
            self._by_name[fold(path.name)].append(path)

    @cached_property
    def _by_target(self) -> dict[Path, Path]:
        return {path.resolve(): path for path in self.files}

    def described(self, path: Path | None, on_fault: OnFault | None = None) -> Recording | None:
        """Nothing, for a file that is missing or cannot be read."""
        if path is None:
            return None
        if path not in self.found:
            try:
                self.found[path] = describe(path, self.root)
            except AudioError as error:
                self.found[path] = None
                (on_fault or self._on_fault)(error)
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

    def require(self, name: str, transcript: Path, line: int) -> Path | None:
        remedy = f"Put {name}.wav (or .flac, .opus, .mp3, .mp4) in {self.root}, or remove the line."
        return self.find(name, transcript, line) or self._missing(name, transcript, line, remedy)

    def locate(self, written: str, listing: Path, line: int) -> Path | None:
        """A listing's paths are relative to where its recipe ran, which is here or a folder above the listing."""
        for base in (listing.parent, Path(), *listing.absolute().parents[1:]):
            if (path := base / written).is_file():
                return self._by_target.setdefault(path.resolve(), path)
        return self._missing(written, listing, line, "Write the audio's whole path.")

    def _missing(self, name: str, listing: Path, line: int, remedy: str) -> Path | None:
        if name not in self._absent:
            self._absent.add(name)
            self._on_fault(InputError.at(listing, line, f"there is no audio for '{name}'. {remedy}"))
        return None
