"""What a talk's subtitles or transcript say, as written tokens and the ways in which each may be spoken."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tedasr.text.normalisation import Reading, spoken_words, tokens
from tedasr.text.sentences import sentences
from tedasr.text.subtitles import Cue
from tedasr.text.words import respelt, without_marks


class Written(NamedTuple):
    text: str  # with its punctuation and the space after it, so that a cue's tokens add up to the cue
    cue: int
    readings: tuple[Reading, ...]  # the likeliest first; a note, a dash or a speaker's label has an empty one there


@dataclass(frozen=True)
class Script:
    tokens: list[Written]

    @classmethod
    def of(cls, cues: Sequence[Cue], known: Container[str]) -> "Script":
        """Words are spelt as the lexicon `known` has them."""
        return cls([token for number, cue in enumerate(cues) for token in _written(cue.text, number, known)])

    @cached_property
    def words(self) -> list[str]:
        """The likeliest reading."""
        return [word for token in self.tokens for word in token.readings[0]]

    @cached_property
    def vocabulary(self) -> set[str]:
        return {word for token in self.tokens for reading in token.readings for word in reading}


def sentences_in(cues: Sequence[Cue]) -> list[tuple[str, ...]]:
    """For a language model."""
    return [tuple(spoken_words(each)) for each in sentences(cue.text.replace("\n", " ") for cue in cues if cue.text)]


def _written(text: str, cue: int, known: Container[str]) -> Iterator[Written]:
    line = " ".join(text.split()) + " "
    found, start = tokens(line), 0
    for token, following in zip(found, [*found[1:], None], strict=False):
        end = (line.rfind(" ", token.end, following.start) + 1 or following.start) if following else len(line)
        readings = (tuple(respelt(word, known) for word in without_marks(reading)) for reading in token.readings)
        yield Written(line[start:end], cue, tuple(dict.fromkeys(readings)))
        start = end
