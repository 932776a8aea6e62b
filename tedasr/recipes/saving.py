"""The self-contained, movable folder that a system is saved in."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError

from tedasr.errors import InputError
from tedasr.recipes.adapter import AdaptationOptions
from tedasr.recipes.system import Settings, System
from tedasr.recipes.system_files import MANIFEST
from tedasr.search.engine import DecodeOptions
from tedasr.search.word_lattice import Weights

FORMAT = 1


def load_system(folder: Path, device: torch.device) -> System:
    if not (folder / MANIFEST).is_file():
        inner = folder / "system"
        remedy = f"Use system={inner}" if inner.is_dir() else "Give the 'system' folder that training wrote"
        raise InputError(f"{folder} {'is not a saved system' if folder.exists() else 'does not exist'}. {remedy}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
        if manifest["format"] > FORMAT:
            raise InputError(f"{folder} has format {manifest['format']}, from a later tedasr. Upgrade tedasr.")
        for name, size in manifest["files"].items():
            if (folder / name).stat().st_size != size:
                raise ValueError(f"{name} has changed its size")
        adaptation = manifest["adaptation"]
        settings = Settings(
            DecodeOptions(**manifest["search"]),
            AdaptationOptions(DecodeOptions(**adaptation["first_pass"]), adaptation["passes"]),
            manifest["mllr"],
            Weights(**manifest["weights"]),
        )
        return System.from_files({name: folder / name for name in manifest["files"]}, settings, device)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(f"The system in {folder} is damaged ({error}). Copy it again, or train it again.") from None


def check_replaceable(folder: Path) -> None:
    if folder.is_file() or (folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).is_file()):
        raise InputError(f"{folder} exists and is not a saved system, so it will not be replaced. Choose another out.")


def save_system(folder: Path, files: Mapping[str, Path], settings: Settings) -> None:
    """The new folder is filled beside the old one, and takes its place only when it is whole."""
    check_replaceable(folder)
    with tempfile.TemporaryDirectory(prefix=".system-", dir=folder.parent) as workshop:
        new = Path(workshop, "new")
        new.mkdir()
        sizes = {name: shutil.copyfile(files[name], new / name).stat().st_size for name in sorted(files)}
        (new / MANIFEST).write_text(json.dumps({"format": FORMAT, **asdict(settings), "files": sizes}, indent=1) + "\n")
        if folder.exists():
            folder.rename(Path(workshop, "old"))
        new.rename(folder)
