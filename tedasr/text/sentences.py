"""Sentences, from text that has one on each line or whose lines are broken anywhere, as subtitles are."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tedasr.text.abbreviations import ABBREVIATIONS, BEFORE_NUMBERS, TITLES
from tedasr.text.files import read_blocks
from tedasr.text.normalisation import spoken_words
from tedasr.text.words import CLITICS

LINES_JUDGED_TOGETHER = 500
PUNCTUATED_SHARE = 0.1  # of lines that end a sentence; with fewer, only the line ends tell where sentences end

_CLOSERS = "\"'”’)]"
_STOP = re.compile(rf"[.?!…]+[{re.escape(_CLOSERS)}]*\s+(?=\W*(\w))|\n")
_NO_STOP = {*TITLES, *ABBREVIATIONS.keys() - {"etc", "ok", "inc", "ltd"}}
_DETACHED = re.compile(rf" '(?=(?:{'|'.join(clitic[1:] for clitic in CLITICS)})(?![a-z']))")
_CUE_TIMES = re.compile(r"^(?:WEBVTT.*\n|\n?(?:\d+\n)?[\d:.,]+ --> .*\n)", re.MULTILINE)
_SPOKEN_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz' \n"


def spoken_blocks(path: Path) -> Iterator[str]:
    """A text as spoken, with a sentence on each line. One that is in this form already is taken as it is."""
    for block in read_blocks(path):
        if (block.islower() or block.isupper()) and not block.lower().encode().translate(None, _SPOKEN_CHARACTERS):
            yield _DETACHED.sub("'", block.lower())
        else:
            lines = (_CUE_TIMES.sub("", block) if " --> " in block else block).split("\n")
            yield "\n".join(" ".join(spoken_words(sentence)) for sentence in sentences(lines))


def sentences(lines: Iterable[str]) -> Iterator[str]:
    """
    >>> list(sentences(["Dr. Who met J. Smith", "in the U.S. Army. Really?", "", "(Laughter)", "Yes"]))
    ['Dr. Who met J. Smith in the U.S. Army.', 'Really?', '(Laughter) Yes']
    """
    stripped, unfinished = map(str.strip, lines), ""
    while some := list(islice(stripped, LINES_JUDGED_TOGETHER)):
        ended = sum(line.rstrip(_CLOSERS).endswith((".", "?", "!")) for line in some)
        if ended > PUNCTUATED_SHARE * sum(map(bool, some)):
            *whole, unfinished = _split(" ".join([unfinished, *(line or "\n" for line in some)]))
        else:
            whole, unfinished = [unfinished, *some], ""
        yield from filter(None, whole)
    yield from filter(None, [unfinished])


def _split(text: str) -> Iterator[str]:
    """In text with capitals, no sentence starts in lower case."""
    start, uncased = 0, text.islower()
    for stop in _STOP.finditer(text):
        if "\n" in stop[0] or ((uncased or not stop[1].islower()) and _ends_sentence(text, stop)):
            yield text[start : stop.end()].strip()
            start = stop.end()
    yield text[start:].strip()


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    word = re.split(r"[^\w.']", text[max(stop.start() - 8, 0) : stop.start() + 1])[-1][:-1]
    is_initial = re.fullmatch(r"(?:\w\.)+\w|[A-HJ-Z]", word)
    return not (is_initial or word.lower() in _NO_STOP or (word.lower() in BEFORE_NUMBERS and stop[1].isdigit()))
