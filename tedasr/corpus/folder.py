"""The audio that each transcript names."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from tedasr.corpus.audio import PLAIN_SUFFIXES, TRACK_SUFFIXES, VIDEO_SUFFIXES, describe
from tedasr.corpus.types import Recording
from tedasr.errors import AudioError, InputError, OnFault
from tedasr.text.words import fold

_RANKS = {suffix: rank for rank, kind in enumerate((PLAIN_SUFFIXES, TRACK_SUFFIXES, VIDEO_SUFFIXES)) for suffix in kind}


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
        self._absent, self._by_name = set[str](), defaultdict[object, list[Path]](list)
        for path in self.files:
            for name in map(fold, (path.stem, path.name)):
                self._by_name[name].append(path)
                if path.suffix.lower() in PLAIN_SUFFIXES:  # these need no search, if the transcript lies with them
                    self._by_name[path.parent, name].append(path)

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
        paths = self._by_name.get((transcript.parent, fold(name))) or self._by_name.get(fold(name), [])
        if len(paths) > 1:
            paths = [path for path in paths if path.suffix.lower() in PLAIN_SUFFIXES] or paths
            nearness = [(len(os.path.commonpath([path.parent, transcript])), -len(path.parts)) for path in paths]
            nearest = max(nearness)
            paths = [path for path, near in zip(paths, nearness, strict=True) if near == nearest]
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
