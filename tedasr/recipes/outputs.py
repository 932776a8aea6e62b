"""Where `decode` and `align` may write."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tedasr.corpus.types import Recording
from tedasr.errors import InputError


def check_outputs(
    recordings: Sequence[Recording], suffixes: Iterable[str], out: Path, inputs: Iterable[Path], reserved: str = ""
) -> None:
    """No output may land on another, on an input, or on a file that lies with the audio, such as its subtitles."""
    owners = {Path(reserved).stem: out / reserved} if reserved else {}
    for recording in recordings:
        if (other := owners.setdefault(recording.name.casefold(), recording.path)) != recording.path:
            raise InputError(f"{recording.path} and {other} would be written under one name. Rename the first.")
    folders = {
        _identity(path.parent) for recording in recordings for path in (recording.path, recording.path.resolve())
    }
    beside = (
        path for folder in {each.path.parent for each in recordings} for path in folder.iterdir() if path.is_symlink()
    )
    kept = {_identity(path) for path in (*inputs, *beside) if path.exists()}
    names = [f"{recording.name}{suffix}" for suffix in suffixes for recording in recordings]
    for path in (path for name in names if (path := out / name).exists()):
        if _identity(path) in kept:
            raise InputError(f"{path} is an input, and will not be overwritten. Choose another out.")
        if {_identity(path.parent), _identity(path.resolve().parent)} & folders:
            raise InputError(f"{path} lies with the audio, and will not be overwritten. Choose another out.")


def _identity(path: Path) -> tuple[int, int]:
    """The same through links, and on disks that ignore case."""
    status = path.stat()
    return status.st_dev, status.st_ino
