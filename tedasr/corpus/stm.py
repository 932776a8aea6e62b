"""NIST's STM files: `recording channel speaker start end [<labels>] words`, with TED-LIUM's conventions."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.types import GENDERS, Gender, Recording, Utterance
from tedasr.errors import InputError
from tedasr.text.files import read_lines
from tedasr.text.words import spoken_words

IGNORED = "ignore_time_segment_in_scoring"
_CHANNELS = {"1": 0, "a": 0, "2": 1, "b": 1}
_LABELS = re.compile(r"^<(?!unk>)[^<>]*>", re.IGNORECASE)
_SEGMENT_NAME = re.compile(r"\s\(\S*-\d\S*\)\s*$")  # TED-LIUM 1 ends each line with one
_ALTERNATIVES = re.compile(r"\{\s([^{}/]*)/[^{}]*\}")


class _Line(NamedTuple):
    number: int
    name: str
    channel: str
    speaker: str
    start: float
    end: float
    text: str


def read_stm(path: Path, audio: AudioIndex) -> Iterator[Utterance]:
    """The segments that are not marked as ignored. Channels are told apart only where the file uses several."""
    lines = [
        _parse(path, number, line)
        for number, line in enumerate(read_lines(path), 1)
        if line.strip() and not line.lstrip().startswith(";")
    ]
    channels: dict[str, set[str]] = {}
    for line in lines:
        channels.setdefault(line.name, set()).add(line.channel)
    for line in sorted(lines, key=lambda line: (line.name, line.start)):
        # A name with spaces cannot stand in an STM file, so the file's own name serves too.
        namesake = audio.find(path.stem, path, line.number) if len(channels) == 1 else None
        recording = audio.find(line.name, path, line.number) or namesake or audio.require(line.name, path, line.number)
        if IGNORED not in line.text.lower():
            yield _utterance(path, line, recording, len(channels[line.name]) > 1 and recording.channels > 1)


def _parse(path: Path, number: int, line: str) -> _Line:
    fields = line.split(maxsplit=5)
    try:
        start, end = float(fields[3]), float(fields[4])
    except (IndexError, ValueError):
        form = "recording channel speaker start end words"
        raise InputError.at(path, number, f"this is not STM. Write '{form}', with times in seconds.") from None
    end = math.inf if end == -1 else end
    if not 0 <= start <= end or (start == end and IGNORED not in line.lower()):
        raise InputError.at(path, number, f"a segment cannot run from {fields[3]} to {fields[4]} s. Mend its times.")
    return _Line(number, fields[0], fields[1].lower(), fields[2], start, end, "".join(fields[5:]))


def _utterance(path: Path, line: _Line, recording: Recording, one_channel: bool) -> Utterance:
    if line.start >= recording.seconds:
        problem = f"the segment starts at {line.start} s, but {recording.path} ends at {recording.seconds:.2f} s."
        raise InputError.at(path, line.number, f"{problem} Check that the audio is whole.")
    if one_channel and line.channel not in _CHANNELS:
        raise InputError.at(path, line.number, f"'{line.channel}' is not a channel. Write 1, 2, A or B.")
    text = _ALTERNATIVES.sub(r"\1", _SEGMENT_NAME.sub("", _LABELS.sub("", line.text)))
    end, speaker = min(line.end, recording.seconds), f"{recording.path} {line.speaker}"
    channel = _CHANNELS[line.channel] if one_channel else None
    return Utterance(
        recording, line.start, end, speaker, tuple(spoken_words(text)), channel, recording.name, _gender(line.text)
    )


def _gender(text: str) -> Gender | None:
    """From labels such as `<o,f0,female>` or `<F0_M>`."""
    labels = re.split(r"[<,_>]", match[0].lower()) if (match := _LABELS.match(text)) else []
    return next((gender for gender in GENDERS if gender in labels or gender[0] in labels), None)
