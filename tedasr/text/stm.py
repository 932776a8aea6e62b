"""The lines of NIST's STM files: `recording channel speaker start end [<labels>] words`, as TED-LIUM has them too."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from tedasr.errors import InputError
from tedasr.text.files import numbered_lines

IGNORED = "ignore_time_segment_in_scoring"
CHANNELS = {"1": 0, "a": 0, "2": 1, "b": 1}
ALTERNATIVES = re.compile(r"\{\s([^{}]*/[^{}]*)\}")

_LABELS = re.compile(r"^<(?!unk>)[^<>]*>", re.IGNORECASE)
_SEGMENT_NAME = re.compile(r"\s\(\S*-\d\S*\)\s*$")  # TED-LIUM 1 ends each line with one


class StmLine(NamedTuple):
    number: int
    name: str
    channel: str
    speaker: str
    start: float
    end: float
    labels: str
    text: str

    @property
    def ignored(self) -> bool:
        return IGNORED in self.text.lower()


def read_stm_lines(path: Path) -> list[StmLine]:
    """Sorted by recording and time."""
    return sorted((_parse(path, *each) for each in numbered_lines(path)), key=lambda line: (line.name, line.start))


def _parse(path: Path, number: int, line: str) -> StmLine:
    fields = line.split(maxsplit=5)
    try:
        start, end = float(fields[3]), float(fields[4])
    except (IndexError, ValueError):
        form = "recording channel speaker start end words"
        raise InputError.at(path, number, f"this is not STM. Write '{form}', with times in seconds.") from None
    end = math.inf if end == -1 else end
    if not 0 <= start <= end or (start == end and IGNORED not in line.lower()):
        raise InputError.at(path, number, f"a segment cannot run from {fields[3]} to {fields[4]} s. Mend its times.")
    text = "".join(fields[5:])
    labels = match[0] if (match := _LABELS.match(text)) else ""
    words = _SEGMENT_NAME.sub("", text.removeprefix(labels))
    return StmLine(number, fields[0], fields[1].lower(), fields[2], start, end, labels.lower(), words)
