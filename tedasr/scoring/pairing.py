"""Cutting a reference and a hypothesis into segments that belong together, and aligning each."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from tedasr.errors import InputError
from tedasr.scoring.alignment import Pair, Slot, Word, align
from tedasr.scoring.files import Piece, Source
from tedasr.text.normalisation import event_in, is_as_spoken, spoken_words, tokens
from tedasr.text.stm import ALTERNATIVES
from tedasr.text.words import fold, without_accents, without_marks

LINES_DIFFER_BY, SPILLED_LINES = 0.3, 0.15  # at most, of the words and of the lines, in texts that go line by line
_SYNTAX = re.compile(rf"{ALTERNATIVES.pattern}|(?<!\S)\(([^()\s]+)\)(?!\S)")


class Aligned(NamedTuple):
    talk: str
    pairs: list[Pair]
    confidences: list[float | None]  # of the hypothesis's words


def align_sources(reference: Source, hypothesis: Source, normalise: bool) -> Iterator[Aligned]:
    """A recording that the hypothesis lacks counts as deleted."""
    heard = _under_the_references_names(reference, hypothesis)

    for key, said in reference.pieces.items():
        for segments, pieces in _segments(said, heard.get(key, [])):
            slots = [slot for segment in segments for slot in _slots(segment, normalise)]
            words = list(_heard_words(pieces, normalise))
            pairs = align(slots, [word for word, _ in words])
            yield Aligned(segments[0].talk, pairs, [confidence for _, confidence in words])


def _plain(words: Iterable[str]) -> list[str]:
    return [word if word.isascii() else without_accents(word) for word in without_marks(words)]


def _words(text: str, normalise: bool) -> list[str]:
    return _plain(spoken_words(text)) if normalise else fold(text).split()


def _heard_words(pieces: list[Piece], normalise: bool) -> Iterator[tuple[str, float | None]]:
    """Single words are read as one line, because a word's reading may depend on its neighbours."""
    line = " ".join(piece.text for piece in pieces)
    if line.count(" ") != len(pieces) - 1:
        yield from ((word, piece.confidence) for piece in pieces for word in _words(piece.text, normalise))
    elif not normalise or is_as_spoken(line):
        yield from ((fold(piece.text), piece.confidence) for piece in pieces if piece.text)
    else:
        ends = list(accumulate(len(piece.text) + 1 for piece in pieces))
        for token in tokens(line):
            yield from (
                (word, pieces[bisect_right(ends, token.start)].confidence) for word in _plain(token.readings[0])
            )


def _under_the_references_names(reference: Source, hypothesis: Source) -> dict[tuple[str, int], list[Piece]]:
    """Names matter only where there are several recordings, and channels only where a recording has several."""
    if len(hypothesis.pieces) == len(reference.pieces) == 1:
        return dict(zip(reference.pieces, hypothesis.pieces.values(), strict=True))
    channels, heard = dict(reference.pieces.keys()), {}
    for (name, channel), pieces in hypothesis.pieces.items():
        if name not in channels and len(namesakes := reference.namesakes.get(name, set())) == 1:
            (name,) = namesakes  # an STM file may share its audio's name, and call the recording otherwise
        key = (name, channel if (name, channel) in reference.pieces else channels.get(name, channel))
        if key in reference.pieces and key not in heard:
            heard[key] = pieces
        elif not hypothesis.path.is_dir():
            raise InputError(f"{hypothesis.path} has '{name}', which {reference.path} lacks. Give both the same names.")
    if hypothesis.pieces and not heard:
        raise InputError(
            f"{hypothesis.path} and {reference.path} have no recording in common. Give both the same names."
        )
    return heard


def _segments(said: list[Piece], heard: list[Piece]) -> list[tuple[list[Piece], list[Piece]]]:
    if said[0].has_syntax and not math.isnan(said[0].start) and not any(math.isnan(piece.start) for piece in heard):
        # As in sclite, a word goes to the first segment that ends after its middle, or else to the last.
        ends, groups = list(accumulate((segment.end for segment in said[:-1]), max)), [list[Piece]() for _ in said]
        for piece in heard:
            groups[bisect_right(ends, (piece.start + piece.end) / 2)].append(piece)
        return [([segment], group) for segment, group in zip(said, groups, strict=True) if not segment.ignored]
    said = [segment for segment in said if not segment.ignored]
    if len(said) == len(heard) and _line_for_line(
        *([fold(piece.text).split() for piece in side] for side in (said, heard))
    ):
        return [([one], [other]) for one, other in zip(said, heard, strict=True)]
    return [(said, heard)] if said else []


def _line_for_line(said: list[list[str]], heard: list[list[str]]) -> bool:
    """Lines of like lengths, whose last words seldom belong to the other side's next line."""
    alike = sum(abs(len(one) - len(other)) for one, other in zip(said, heard, strict=True)) < LINES_DIFFER_BY * sum(
        map(len, said)
    )
    spills = sum(
        line[-1] not in beside and line[-1] in following
        for one, other in ((said, heard), (heard, said))
        for line, beside, following in zip(one, other, other[1:], strict=False)
        if line
    )
    return alike and spills <= SPILLED_LINES * len(said) and max(map(len, said)) > 1


def _slots(segment: Piece, normalise: bool) -> Iterator[Slot]:
    def words(text: str, optional: bool = False) -> list[Word]:
        return [Word(word, optional) for word in _words(text, normalise)]

    def plain(text: str) -> Iterator[Slot]:
        if not normalise or is_as_spoken(text):
            yield [words(text)]
            return
        for token in tokens(text):
            yield [list(map(Word, _plain(reading))) for reading in token.readings]

    at = 0
    for match in _SYNTAX.finditer(segment.text) if segment.has_syntax else ():
        yield from plain(segment.text[at : match.start()])
        if match[1]:
            yield [words(each.strip("@ ")) for each in match[1].split("/")]
        elif not (normalise and event_in(fold(match[2]))):
            yield [words(match[2], optional=True)]
        at = match.end()
    yield from plain(segment.text[at:])
