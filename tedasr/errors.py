"""The error that a user can mend."""

import errno
import os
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


def explained(error: BaseException) -> str | None:
    """What to tell a user of a fault that is theirs to mend. Libraries word a full disk in their own ways."""
    causes = (error, error.__cause__, error.__context__)
    if any(os.strerror(code) in str(cause) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) for cause in causes):
        return "The disk is full. Make room, as `tedasr cache keep_gb=N` does, and run the same command to go on."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return str(error) if isinstance(error, InputError) else None


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def refuse(error: InputError) -> None:
    raise error
