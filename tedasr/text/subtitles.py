"""SRT, WebVTT, ASS and plain text as cues, and the same files again with other times."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pysubs2

from tedasr.errors import InputError
from tedasr.text.files import read_lines
from tedasr.text.normalisation import MARKUP
from tedasr.text.stm import read_stm_lines

Times = Sequence[tuple[float, float]]

_STAMP = r"-?(?:\d+:)?\d+:\d+(?:[.,:]\d+)?"
_TIME_LINE = re.compile(
    rf"^[ \t]*(?P<times>(?P<start>{_STAMP})[ \t]*-{{1,2}}>[ \t]*(?P<end>{_STAMP})).*\n?", re.MULTILINE
)
_BAD_TIME_LINE = re.compile(r"^[ \t]*-?\d+:\d.*-->", re.MULTILINE)
_VTT_BLOCK = re.compile(r"\n\n(?:NOTE|STYLE|REGION)(?=\s).*", re.DOTALL)
_WORD_TIME = re.compile(r"<((?:\d+:)?\d+:\d+\.\d+)>")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_RUBY = re.compile(r"<rt>.*?</rt>")


class Cue(NamedTuple):
    text: str  # without markup, its lines parted by newlines
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Subtitles:
    """Plain text has a cue for each line, with no times."""

    cues: list[Cue]  # in order of time
    suffix: str = ""  # of the format that `retimed` writes
    retimed: Callable[[Times], str] | None = None  # the file as it was, but for the times of its cues
    path: Path | None = None


def read_subtitles(path: Path) -> Subtitles:
    """The format is known by what the file holds."""
    return replace(_parsed(path), path=path)


def _parsed(path: Path) -> Subtitles:
    if path.suffix.lower() == ".stm":
        return Subtitles([Cue(line.text, line.start, line.end) for line in read_stm_lines(path) if not line.ignored])
    text = "\n".join(read_lines(path)) + "\n"
    if re.search(r"^\[Events\]", text, re.MULTILINE | re.IGNORECASE):
        return _ass(path, text)
    for bad in (match for match in _BAD_TIME_LINE.finditer(text) if not _TIME_LINE.match(text, match.start())):
        line = text.count("\n", 0, bad.end()) + 1
        raise InputError.at(path, line, "these times cannot be read. Write '00:01:02,500 --> 00:01:04,000'.")
    if matches := list(_TIME_LINE.finditer(text)):
        return _timed(text, matches)
    if path.suffix.lower() in (".srt", ".vtt", ".ass", ".ssa") and text.strip().removeprefix("WEBVTT"):
        raise InputError(f"{path} holds no cues. If it is plain text, name it {path.stem}.txt.")
    return plain_subtitles(text.removeprefix("WEBVTT"))


def plain_subtitles(text: str) -> Subtitles:
    return Subtitles([Cue(line.strip()) for line in text.split("\n") if line.strip()])


def stamp(seconds: float, suffix: str) -> str:
    """
    >>> stamp(3661.2496, ".srt"), stamp(59.9999, ".vtt")
    ('01:01:01,250', '00:01:00.000')
    """
    time = pysubs2.time.ms_to_times(round(1000 * seconds))
    return f"{time.h:02}:{time.m:02}:{time.s:02}{',' if suffix == '.srt' else '.'}{time.ms:03}"


def _timed(text: str, matches: list[re.Match[str]]) -> Subtitles:
    """A cue's text is all up to the next one's times, less that one's number or name."""
    suffix = ".vtt" if text.lstrip().startswith("WEBVTT") else ".srt"
    cues, numbered = [], bool(text[: matches[0].start()].strip())
    for match, following in zip(matches, [*matches[1:], None], strict=True):
        body = "\n" + text[match.end() : following.start() if following else None]
        if suffix == ".vtt":
            body = _VTT_BLOCK.sub("", re.sub(r"\n\n[^\n]+\n\Z", "", body) if following else body)
        elif following and numbered:
            body = re.sub(r"\n[ \t]*\d+\s*$", "", body)
        cues.append(Cue(_plain(body), _seconds(match["start"]), _seconds(match["end"])))
    if _is_rolling(text, cues):
        return Subtitles(_unrolled(cues))
    order = _order(cues)

    def retimed(times: Times) -> str:
        new, pieces = dict(zip(order, times, strict=True)), [text[: matches[0].start()]]
        for index, (match, following) in enumerate(zip(matches, [*matches[1:], None], strict=True)):
            (start, end), rest = new[index], text[match.end("times") : following.start() if following else None]
            pieces += [text[match.start() : match.start("times")], f"{stamp(start, suffix)} --> {stamp(end, suffix)}"]
            pieces.append(_with_word_times(rest, start - (cues[index].start or 0), start, end))
        return "".join(pieces)

    return Subtitles([cues[index] for index in order], suffix, retimed)


def _ass(path: Path, text: str) -> Subtitles:
    try:
        file = pysubs2.SSAFile.from_string(text, "ass" if "v4+" in text.lower() else "ssa")
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise InputError(f"{path} cannot be read as ASS subtitles ({error}). Save it again, or as SRT.") from None
    events = sorted((event for event in file if event.is_text), key=lambda event: event.start)

    def retimed(times: Times) -> str:
        for event, (start, end) in zip(events, times, strict=True):
            event.start, event.end = round(1000 * start), round(1000 * end)
        return file.to_string(file.format or "ass")

    cues = [Cue(event.plaintext.strip(), event.start / 1000, event.end / 1000) for event in events]
    return Subtitles(cues, f".{file.format}", retimed)


def _with_word_times(text: str, shift: float, start: float, end: float) -> str:
    return _WORD_TIME.sub(lambda old: f"<{stamp(min(max(_seconds(old[1]) + shift, start), end), '.vtt')}>", text)


def _order(cues: list[Cue]) -> list[int]:
    """That of time, unless the file is several joined, whose times start again and so would interleave."""
    times = [(cue.start or 0, cue.end or 0) for cue in cues]
    restarts = sum(one[0] > other[0] for one, other in pairwise(times))
    clashes = sum(one[1] > other[0] for one, other in pairwise(sorted(times)))
    is_joined = 0 < restarts < clashes / 3 and clashes > len(cues) / 5
    return sorted(range(len(cues)), key=lambda index: index if is_joined else times[index][0])


def _plain(body: str) -> str:
    text = re.sub(
        r"&#?\w+;", lambda entity: html.unescape(entity[0]), re.sub(MARKUP, "", _RUBY.sub("", _BREAK.sub("\n", body)))
    )
    return "\n".join(" ".join(line.split()) for line in text.split("\n") if line.strip())


def _seconds(stamp: str) -> float:
    *parts, fraction = re.split(r"[:.,]", stamp) if re.search(r"[.,]|:.*:.*:", stamp) else [*stamp.split(":"), "0"]
    seconds = sum(abs(int(part)) * 60**power for power, part in enumerate(reversed(parts))) + float(f"0.{fraction}")
    return 0.0 if stamp.startswith("-") else seconds


def _is_rolling(text: str, cues: list[Cue]) -> bool:
    """In live captions and YouTube's automatic ones, a cue begins with the lines that ended the one before."""
    lines = [cue.text.split("\n") for cue in cues if cue.text]
    repeats = sum(_overlap(one, other) > 0 and one != other for one, other in pairwise(lines))
    return repeats > max(len(lines) / 3, 1) or bool(repeats and _WORD_TIME.search(text))


def _overlap(shown: list[str], lines: list[str]) -> int:
    """How many lines stay on the screen. Of several lines, one is new."""
    return max(count for count in range(max(len(lines), 2)) if not count or lines[:count] == shown[-count:])


def _unrolled(cues: list[Cue]) -> list[Cue]:
    unrolled, shown = [], list[str]()
    for cue in cues:
        lines = cue.text.split("\n")
        new = lines[_overlap(shown, lines) :]
        if cue.text and new:
            unrolled.append(cue._replace(text="\n".join(new)))
        shown = lines
    return unrolled
