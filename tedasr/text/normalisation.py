"""From a line as it was published to the words that were spoken, each tied to the token that it was written as."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tedasr.text.readings import readings
from tedasr.text.words import CLITICS, EVENTS, MARKS, UNKNOWN, fold, without_variant

Reading = tuple[str, ...]

_SILENT_MARKS = {"<sil>", "[sil]", "<s>", "</s>"}
_EVENT_NAMES = {mark: re.compile(rf"(?<![a-z])(?:{names})(?![a-z])") for mark, names in EVENTS.items()}
MARKUP = r"</?(?i:[ibu]|font|span|c|v|lang|ruby|rt)(?:[ .][^<>]*)?>|\{\\[^{}]*\}|<\d[\d:.]*>"
_ROLES = r"narrator|audience|man|woman|boy|girl|child|host|voice|video|interviewer|translator|student|speaker(?: \d+)?"
_NAME = r"[A-Z][\w'.-]*"
_LABEL = rf"^\W*?(?:(?P<initials>[A-Z]{{2,}}(?: [A-Z\d]+){{0,2}})|{_NAME}(?: {_NAME}){{1,2}}|(?i:{_ROLES})):(?=\s|$)"
_SPAN = re.compile(
    rf"""(?P<markup>{MARKUP})|(?P<mark><[^<>\s]+>|\{{[^{{}}\s]+\}}|\[[^\[\]]+\]|[♪♫](?:\ ?[♪♫])*)"""
    r"""|(?P<aside>(?<!\w)\([^()]{2,60}\))|(?:[^\s<{\[♪♫—…-]|-(?!-))+[—…-]*|\S"""
)
_EDGES = re.compile(r"""^[^\w$£€¥₹'#.&+=@%°½¼¾−-]+|^[.-]+(?!\d)|[^\w'.%°¢$£€&+=@½¼¾\u0300-\u036f\u0900-\u0dff]+$""")
_PLAIN = re.compile(r"[a-z ]*(?:(?<=[a-z])'[a-z][a-z ]*)*")
_NEEDS_CARE = re.compile(r"\b(?:mrs?|etc|vs|[js]r|inc|ltd|approx|dept|ok)\b")
_SIGNS = str.maketrans({"℃": "°C", "℉": "°F"})
LONGEST_NOTE = 5  # words


class Token(NamedTuple):
    """`line[start:end]`, and the ways in which it may be said, the likeliest first. A reading may be empty."""

    start: int
    end: int
    readings: tuple[Reading, ...]


def spoken_words(line: str) -> list[str]:
    """The likeliest reading, in lower case and without punctuation. A note of a sound becomes one of MARKS.

    >>> " ".join(spoken_words("CA: It 's the(2) {COUGH} 1960s, Mr. O’Neil: 'pay $2.5 million'. (Applause)"))
    "it's the <cough> nineteen sixties mister o'neil pay two point five million dollars <applause>"
    """
    return (
        line.lower().split() if is_as_spoken(line) else [word for token in tokens(line) for word in token.readings[0]]
    )


def is_as_spoken(line: str) -> bool:
    """Whether a line holds nothing but words to be read as they stand, all in one case."""
    lowered = line.lower()
    return line in (lowered, line.upper()) and bool(_PLAIN.fullmatch(lowered)) and not _NEEDS_CARE.search(lowered)


def tokens(line: str) -> list[Token]:
    line = line.replace("’", "'").replace("‘", "'")
    shouted, label = line.isupper(), re.match(_LABEL, line)
    label_end = label.end() if label and not (shouted and " " in label[0].strip("> ")) else 0
    spans = list(_spans(line, 0, len(line)))
    words = [
        "",
        *_without_quotes(["" if fixed else line[start:end].translate(_SIGNS) for start, end, fixed in spans]),
        "",
    ]
    found: list[Token] = []
    for (start, end, fixed), before, word, after in zip(spans, words, words[1:], words[2:], strict=False):
        said = fixed or tuple(tuple(reading.split()) for reading in readings(word, before, after, shouted))
        if end <= label_end and said[0]:
            said = ((), said[0])
        if fold(word).rstrip(".") in CLITICS and found and found[-1].readings[0][-1:] not in [(), *zip(MARKS)]:
            start, _, host = found.pop()
            said = tuple((*reading[:-1], reading[-1] + said[0][0]) for reading in host if reading)
        found.append(Token(start, end, said))
    return found


def _spans(line: str, start: int, end: int) -> Iterator[tuple[int, int, tuple[Reading, ...] | None]]:
    """Written words, and notes with their readings."""
    for match in _SPAN.finditer(line, start, end):
        text = fold(match[0])
        if match["mark"]:
            yield *match.span(), ((),) if text in _SILENT_MARKS else ((event_in(text) or UNKNOWN,), ())
        elif match["aside"]:
            short = len(text.split()) <= LONGEST_NOTE and text[-2] not in ".?!,"
            alone = re.search(r"(?:^|[.?!:)\]\"”])\W*$", line[max(match.start() - 8, 0) : match.start()])
            if short and (event := event_in(text)):
                yield *match.span(), ((event,), ())
            elif short and alone and ((match[0][1].isupper() and text[:3] != "(i ") or match[0] == line.strip()):
                yield *match.span(), ((), (UNKNOWN,))
            else:
                yield from _spans(line, match.start() + 1, match.end() - 1)
        elif not match["markup"]:
            yield *match.span(), None


def event_in(note: str) -> str | None:
    return next((mark for mark, names in _EVENT_NAMES.items() if names.search(note)), None)


def _without_quotes(written: list[str]) -> list[str]:
    """Words lose the punctuation around them. An apostrophe at an edge stays ('em, boys') unless it pairs."""
    words = [word if word.isalpha() or not word else _EDGES.sub("", without_variant(word)) for word in written]
    opened = None
    for index, word in enumerate(words):
        if word[:1] == "'" and fold(word).rstrip(".") not in CLITICS:
            opened = index
        if opened is not None and word.rstrip(".")[-1:] == "'":
            words[index] = _EDGES.sub("", word.rstrip(".'"))
            words[opened], opened = words[opened].lstrip("'"), None
    return words
