"""Cutting a reference and a hypothesis into segments that belong together, and aligning each."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from tedasr.errors import InputError
from tedasr.scoring.alignment import Pair, Slot, Word, align
from tedasr.scoring.files import Piece, Source
from tedasr.text.normalisation import event_in, is_as_spoken, spoken_words, tokens
from tedasr.text.stm import ALTERNATIVES
from tedasr.text.words import fold, without_marks

LINES_DIFFER_BY = 0.3  # of their words; two texts with as many lines, and lines more alike than this, go line by line
_SYNTAX = re.compile(rf"{ALTERNATIVES.pattern}|(?<!\S)\(([^()\s]+)\)(?!\S)")


class Aligned(NamedTuple):
    talk: str
    pairs: list[Pair]
    confidences: list[float | None]  # of the hypothesis's words


def align_sources(reference: Source, hypothesis: Source, normalise: bool) -> Iterator[Aligned]:
    """A recording that the hypothesis lacks counts as deleted."""
    heard = _under_the_references_names(reference, hypothesis)

    @cache
    def words_of(text: str) -> list[str]:
        return without_marks(spoken_words(text)) if normalise else fold(text).split()

    for key, said in reference.pieces.items():
        for segments, pieces in _segments(said, heard.get(key, [])):
            slots = [slot for segment in segments for slot in _slots(segment, normalise)]
            words = [(word, piece.confidence) for piece in pieces for word in words_of(piece.text)]
            pairs = align(slots, [word for word, _ in words])
            yield Aligned(segments[0].talk, pairs, [confidence for _, confidence in words])


def _under_the_references_names(reference: Source, hypothesis: Source) -> dict[tuple[str, int], list[Piece]]:
    """Names matter only where there are several recordings, and channels only where a recording has several."""
    if len(hypothesis.pieces) == len(reference.pieces) == 1:
        return dict(zip(reference.pieces, hypothesis.pieces.values(), strict=True))
    channels, heard = dict(reference.pieces.keys()), {}
    for (name, channel), pieces in hypothesis.pieces.items():
        key = (name, channel if (name, channel) in reference.pieces else channels.get(name, channel))
        if key not in reference.pieces or key in heard:
            raise InputError(f"{hypothesis.path} has '{name}', which {reference.path} lacks. Give both the same names.")
        heard[key] = pieces
    return heard


def _segments(said: list[Piece], heard: list[Piece]) -> list[tuple[list[Piece], list[Piece]]]:
    if said[0].has_syntax and not math.isnan(said[0].start) and not any(math.isnan(piece.start) for piece in heard):
        # As in sclite, a word goes to the first segment that ends after its middle, or else to the last.
        ends, groups = list(accumulate((segment.end for segment in said[:-1]), max)), [list[Piece]() for _ in said]
        for piece in heard:
            groups[bisect_right(ends, (piece.start + piece.end) / 2)].append(piece)
        return [([segment], group) for segment, group in zip(said, groups, strict=True) if not segment.ignored]
    said = [segment for segment in said if not segment.ignored]
    lengths = [(len(one.text.split()), len(other.text.split())) for one, other in zip(said, heard, strict=False)]
    alike = sum(abs(one - other) for one, other in lengths) < LINES_DIFFER_BY * sum(one for one, _ in lengths)
    if len(said) == len(heard) and alike and any(one > 1 for one, _ in lengths):
        return [([one], [other]) for one, other in zip(said, heard, strict=True)]
    return [(said, heard)] if said else []


def _slots(segment: Piece, normalise: bool) -> Iterator[Slot]:
    def words(text: str, optional: bool = False) -> list[Word]:
        return [
            Word(word, optional) for word in (without_marks(spoken_words(text)) if normalise else fold(text).split())
        ]

    def plain(text: str) -> Iterator[Slot]:
        if not normalise or is_as_spoken(text):
            yield [words(text)]
            return
        for token in tokens(text):
            yield [list(map(Word, without_marks(reading))) for reading in token.readings]

    at = 0
    for match in _SYNTAX.finditer(segment.text) if segment.has_syntax else ():
        yield from plain(segment.text[at : match.start()])
        if match[1]:
            yield [words(each.strip("@ ")) for each in match[1].split("/")]
        elif not (normalise and event_in(fold(match[2]))):
            yield [words(match[2], optional=True)]
        at = match.end()
    yield from plain(segment.text[at:])
