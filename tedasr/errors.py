"""The error that a user can mend."""

from collections.abc import Callable
from pathlib import Path


class InputError(Exception):
    """A fault in a file or setting. Its message names the place and the remedy, and is shown with no traceback."""

    @classmethod
    def at(cls, path: Path, line: int, message: str) -> "InputError":
        return cls(f"{path}, line {line}: {message}")


class AudioError(InputError):
    """A recording that cannot be read, which need not stop the work on others."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}")
        self.path = path


OnFault = Callable[[InputError], None]  # it raises the error, or notes it so that the work goes on


def refuse(error: InputError) -> None:
    raise error
