"""The self-contained, movable folder that a system or a combination of systems is saved in."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
import xxhash
from safetensors import SafetensorError

from tedasr.errors import InputError
from tedasr.recipes.adapter import AdaptationOptions
from tedasr.recipes.cache import File, contents_key
from tedasr.recipes.combination import Combination
from tedasr.recipes.system import Settings, System
from tedasr.recipes.system_files import MANIFEST
from tedasr.rescoring.passes import Passes
from tedasr.rescoring.rover import Voting
from tedasr.search.engine import DecodeOptions

FORMAT = 4  # each only adds to the one before


@dataclass(frozen=True)
class Saved:
    paths: Mapping[str, Path]
    settings: Settings

    def file(self, name: str) -> File:
        """As an input of stages."""
        return File(contents_key(self.paths[name]), self.paths[name])


@dataclass(frozen=True)
class SavedCombination:
    members: list[Saved]
    voting: Voting


def read_system(folder: Path) -> Saved | SavedCombination:
    if not (folder / MANIFEST).is_file():
        inner = folder / "system"
        remedy = f"Use system={inner}" if inner.is_dir() else "Give the 'system' folder that training wrote"
        raise InputError(f"{folder} {'is not a saved system' if folder.exists() else 'does not exist'}. {remedy}.")
    with damage_named(folder):
        if "voting" not in (manifest := _manifest(folder)):
            return _read(folder)
        members = [_read(folder / str(number)) for number in range(1, manifest["members"] + 1)]
        return SavedCombination(members, Voting(**manifest["voting"]))


def open_system(
    saved: Saved | SavedCombination, folder: Path, device: torch.device, change: Callable[[Saved], Saved]
) -> System | Combination:
    """`change` is applied to the system, or to each one of a combination."""

    def opened(member: Saved) -> System:
        member = change(member)
        with damage_named(folder):
            return System.from_files(member.paths, member.settings, device)

    return opened(saved) if isinstance(saved, Saved) else Combination(list(map(opened, saved.members)), saved.voting)


@contextmanager
def damage_named(folder: Path) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"The system in {folder} is damaged ({error}). Copy it again, or train it again.") from None


def _manifest(folder: Path) -> dict[str, Any]:
    manifest = dict(json.loads((folder / MANIFEST).read_text()))
    if manifest["format"] > FORMAT:
        raise InputError(f"{folder} has format {manifest['format']}, from a later tedasr. Upgrade tedasr.")
    return manifest


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()  # type: ignore[type-var]


def _read(folder: Path) -> Saved:
    manifest = _manifest(folder)
    for name, size in manifest["files"].items():
        if Path(name).name != name:
            raise ValueError(f"{name} lies outside it")
        if (folder / name).stat().st_size != size:
            raise ValueError(f"{name} has changed its size")
    for name, checksum in manifest.get("checksums", {}).items():
        if name in manifest["files"] and _checksum(folder / name) != checksum:
            raise ValueError(f"{name} has changed")
    adaptation = manifest["adaptation"]
    settings = Settings(
        DecodeOptions(**manifest["search"]),
        AdaptationOptions(**adaptation | {"first_pass": DecodeOptions(**adaptation["first_pass"])}),
        manifest["mllr"],
        Passes.from_json(manifest["passes"]),
        manifest.get("gmm_share", 0.0),
    )
    return Saved({name: folder / name for name in manifest["files"]}, settings)


def check_replaceable(folder: Path) -> None:
    if folder.is_file() or (folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).is_file()):
        raise InputError(f"{folder} exists and is not a saved system, so it will not be replaced. Choose another out.")


def save_system(folder: Path, system: Saved | SavedCombination) -> None:
    """The new folder is filled beside the old one, and takes its place only when it is whole."""
    check_replaceable(folder)
    workshop = folder.with_name(f".{folder.name}.new")
    shutil.rmtree(workshop, ignore_errors=True)  # what a killed run left
    workshop.mkdir()
    try:
        _write(workshop / "new", system)
        if folder.exists():
            folder.rename(workshop / "old")
        (workshop / "new").rename(folder)
    finally:
        if not folder.exists() and (workshop / "old").exists():
            (workshop / "old").rename(folder)
        shutil.rmtree(workshop)


def _write(folder: Path, system: Saved | SavedCombination) -> None:
    folder.mkdir()
    if isinstance(system, Saved):
        sizes = {
            name: shutil.copyfile(path, folder / name).stat().st_size for name, path in sorted(system.paths.items())
        }
        manifest = {**asdict(system.settings), "files": sizes, "checksums": {n: _checksum(folder / n) for n in sizes}}
    else:
        for number, member in enumerate(system.members, 1):
            _write(folder / str(number), member)
        manifest = {"members": len(system.members), "voting": asdict(system.voting)}
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, **manifest}, indent=1) + "\n")
