"""The error that a user can mend."""

from pathlib import Path


class InputError(Exception):
    """A fault in a file or setting. Its message names the place and the remedy, and is shown with no traceback."""

    @classmethod
    def at(cls, path: Path, line: int, message: str) -> "InputError":
        return cls(f"{path}, line {line}: {message}")
