"""A script with the times at which it was said."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from tedasr.corpus.types import Recording
from tedasr.text.subtitles import Cue, Subtitles
from tedasr.transcripts.cues import Timed, cut_into_cues, lingering

LONGEST_UNSAID = 5  # tokens in a row; cues made from plain text leave out a longer passage that was not found


class SpokenWord(NamedTuple):
    word: str
    start: float
    end: float
    phones: list[Timed]


class TimedToken(NamedTuple):
    text: str  # with the space after it
    cue: int
    words: list[SpokenWord]  # none, if it was not found
    is_spoken: bool  # unlike a note or a dash
    channel: int = 0

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end


@dataclass(frozen=True)
class Alignment:
    recording: Recording
    subtitles: Subtitles
    tokens: list[TimedToken]

    @property
    def found(self) -> list[TimedToken]:
        return [token for token in self.tokens if token.words]

    @cached_property
    def cues(self) -> list[Timed]:
        """The subtitles' own, or for plain text new ones."""
        if any(cue.start is not None for cue in self.subtitles.cues):
            return lingering(list(self._retimed()), self.recording.seconds)
        return lingering(list(cut_into_cues(list(self._shown()))), self.recording.seconds)

    def _retimed(self) -> Iterator[Timed]:
        """A cue that was not found moves as far as the one before it did, within the room that its neighbours leave."""
        cues, spans = self.subtitles.cues, dict[int, tuple[float, float]]()
        for token in self.found:
            spans[token.cue] = spans.get(token.cue, (token.start,))[0], token.end
        end, shift = 0.0, next((start - (cues[number].start or 0) for number, (start, _) in spans.items()), 0.0)
        for found, members in groupby(range(len(cues)), spans.__contains__):
            numbers = list(members)
            if found:
                yield from ((cues[number].text, *spans[number]) for number in numbers)
                end, shift = spans[numbers[-1]][1], spans[numbers[-1]][0] - (cues[numbers[-1]].start or 0)
            else:
                limit = spans.get(numbers[-1] + 1, (self.recording.seconds,))[0]
                yield from _fitted([cues[number] for number in numbers], shift, end, max(limit, end))

    def _shown(self) -> Iterator[Timed]:
        """A few tokens that were not found go with the next that was, or after a full stop with the last."""
        groups = [(found, list(tokens)) for found, tokens in groupby(self.tokens, lambda token: bool(token.words))]
        for index, (found, tokens) in enumerate(groups):
            if found:
                yield from ((token.text, token.start, token.end) for token in tokens)
            elif len(tokens) <= LONGEST_UNSAID and len(groups) > 1:
                closes = index == len(groups) - 1 or (index and tokens[-1].text.rstrip().endswith((".", "?", "!", ",")))
                time = groups[index - 1][1][-1].end if closes else groups[index + 1][1][0].start
                yield from ((token.text, time, time) for token in tokens)


def _fitted(cues: list[Cue], shift: float, earliest: float, latest: float) -> Iterator[Timed]:
    """Moved by `shift`, and further or squeezed if they would not lie within the limits."""
    first, last = min(cue.start or 0 for cue in cues), max(cue.end or 0 for cue in cues)
    scale = min((latest - earliest) / max(last - first, 1e-3), 1)
    start = max(min(first + shift, latest - scale * (last - first)), earliest)
    for cue in cues:
        begins, ends = (start + scale * ((time or 0) - first) for time in (cue.start, cue.end))
        yield cue.text, begins, max(begins, ends)
