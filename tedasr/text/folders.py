"""The files below a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from tedasr.errors import InputError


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
