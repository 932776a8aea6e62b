"""What the cache holds, and removing what was used longest ago."""

import re
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from tedasr.errors import InputError
from tedasr.recipes.cache import CHECKPOINTS, USERS

_STAGE = re.compile(r"\w+-[0-9a-f]{24}(\.partial)?")


class Stored(NamedTuple):
    used: float
    size: int
    folder: Path


def stored_stages(cache: Path) -> list[Stored]:
    """The last used comes first."""
    folders = (folder for folder in cache.glob("stages/*/") if _STAGE.fullmatch(folder.name))
    sized = (Stored(f.stat().st_mtime, sum(each.stat().st_size for each in f.rglob("*")), f) for f in folders)
    return sorted(sized, reverse=True)


def prune(cache: Path, keep_bytes: float, keep_days: float) -> list[Stored]:
    """Returns what was removed. What a killed run left half made always goes, unless it has checkpoints."""
    for path in cache.glob(f"{USERS}/*"):
        try:
            with FileLock(path, timeout=0):
                path.unlink(missing_ok=True)
        except Timeout:
            raise InputError(f"A run is using {cache}. Prune it when that has ended.") from None
    removed, total = [], 0
    for stage in stored_stages(cache):
        useless = stage.folder.suffix == ".partial" and not (stage.folder / CHECKPOINTS).exists()
        total += stage.size * (not useless)
        if useless or total > keep_bytes or time.time() - stage.used > 86_400 * keep_days:
            doomed = stage.folder.with_suffix(".partial")  # so that no run takes half a stage for a whole one
            if doomed != stage.folder:
                shutil.rmtree(doomed, ignore_errors=True)
                stage.folder.rename(doomed)
            shutil.rmtree(doomed, ignore_errors=True)
            removed.append(stage)
    return removed
