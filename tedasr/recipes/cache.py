"""Folders named by a hash of all that went into them."""

import dataclasses
import hashlib
import json
import os
import shutil
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

USERS = "users"  # a folder with a lock for each run that is going on
CHECKPOINTS = "checkpoints"  # in a stage that is not finished


@dataclasses.dataclass(frozen=True)
class Artifact:
    key: str
    folder: Path

    def __truediv__(self, name: str) -> "File":
        return File(f"{self.key}/{name}", self.folder / name)


@dataclasses.dataclass(frozen=True)
class File:
    key: str
    path: Path


Files = dict[str, File]  # by the names that they have in a saved system


def cache_folder(chosen: str | None) -> Path:
    return Path(chosen).expanduser() if chosen else user_cache_path("tedasr")


def mark_in_use(cache: Path) -> object:
    """Until what is returned is dropped, or the process ends."""
    lock = FileLock(cache / USERS / uuid.uuid4().hex, thread_local=False)
    with suppress(OSError):  # a command that makes no stage needs no cache
        lock.acquire()
        weakref.finalize(lock, Path(lock.lock_file).unlink, missing_ok=True)
    return lock


def paths_of(files: Files) -> dict[str, Path]:
    return {name: file.path for name, file in files.items()}


def fingerprint(*inputs: Any) -> str:
    """A hash of plain data and dataclasses. Anything that has a `key` counts as that key."""

    def plain(value: Any) -> Any:
        if hasattr(value, "key"):
            return value.key
        if dataclasses.is_dataclass(value):
            return vars(value)
        raise TypeError(f"a stage's key cannot follow {value!r}")

    return hashlib.sha256(json.dumps(inputs, default=plain, sort_keys=True).encode()).hexdigest()[:24]


def contents_key(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def build_once(folder: Path, build: Callable[[Path], None]) -> bool:
    """Have `build` fill the folder unless it exists; returns whether it did exist.

    The folder appears whole, by renaming. The lock makes a second process wait, and dies with the one that holds it.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if folder.exists():
            with suppress(OSError):  # another user's stage
                os.utime(folder)  # pruning goes by the last use
            return True
        partial = Path(f"{folder}.partial")
        _clear(partial)
        partial.mkdir(exist_ok=True)
        try:
            build(partial)
            shutil.rmtree(partial / CHECKPOINTS, ignore_errors=True)
            partial.rename(folder)
        finally:
            _clear(partial)
    return False


def _clear(partial: Path) -> None:
    """Only checkpoints are known to be whole."""
    for path in partial.glob("*"):
        if path.name != CHECKPOINTS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    with suppress(OSError):
        partial.rmdir()
