"""Aligning a few seconds of speech with the few tokens that may have been said in them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tedasr.graphs.compiler import compile_graphs
from tedasr.graphs.grammar import NO_FALLBACK, Grammar
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.search.acoustic import Scorable
from tedasr.search.engine import AlignOptions, Engine
from tedasr.search.graph import NO_WORD
from tedasr.supervision.filler import WithFiller
from tedasr.supervision.paths import Said, words_of
from tedasr.text.lexicon import SPOKEN_NOISE, Lexicon
from tedasr.text.script import Script
from tedasr.text.words import MARKS, UNKNOWN

LEAVING, FILLER, OTHER_READING = 3.0, 2.0, 1.0  # costs
BEAM = 18.0


class Window(NamedTuple):
    speech: Scorable
    offset: int  # of its first frame
    tokens: Sequence[int]
    opens_at_first: bool  # it follows the token before its first, and so is likely to begin with that first


class Found(NamedTuple):
    token: int
    words: list[Said]


def align_windows(
    windows: Sequence[Window], script: Script, lexicon: Lexicon, hmm: Hmm, engine: Engine, acoustic_scale: float
) -> Iterator[Found]:
    """In order of time. A speaker may repeat words, and so may this."""
    if not windows:
        return
    builder = _Builder(script)
    starts = [builder.add(window) for window in windows]
    spelt = (lexicon.entries.get(word, [(UNKNOWN,)]) for _, word, _ in builder.labels)
    own = Lexicon({str(label): variants for label, variants in enumerate(spelt)}, lexicon.phones)
    graphs = compile_graphs(builder.grammar(starts), own, hmm, Usage())
    speech = (window.speech._replace(model=WithFiller(window.speech.model, hmm.tree)) for window in windows)
    for window, path in zip(windows, engine.align(graphs, speech, AlignOptions(acoustic_scale, BEAM)), strict=True):
        words = []
        for said in (said for said in words_of(path, own.words, window.offset) if said.word != UNKNOWN):
            token, word, is_last = builder.labels[int(said.word)]
            words.append(said._replace(word=word))
            if is_last:
                yield Found(token, words)
                words = []


class _Builder:
    """A chain of tokens, each of whose states backs off to a hub. The hub loops on the filler, and leads to any token.

    So a path may start, end and skip anywhere, with a number of arcs that is linear in the tokens.
    """

    def __init__(self, script: Script) -> None:
        self.script = script
        self.labels: list[tuple[int, str, bool]] = []  # a token, one of its words, and whether that ends it
        self.arcs: list[tuple[int, int, int, float]] = []
        self.states: list[tuple[float, int]] = []  # the final cost and the fallback

    def add(self, window: Window) -> int:
        hub = self._state(0, NO_FALLBACK)
        self.arcs.append((hub, hub, SPOKEN_NOISE, FILLER))
        first = before = self._state(math.inf, hub)
        for previous, token in zip([window.tokens[0] - 1, *window.tokens], window.tokens, strict=False):
            after = self._state(0, hub)
            entries = [(hub, math.log(len(window.tokens))), *[(before, 0.0)] * self._adjoin(previous, token)]
            for rank, reading in enumerate(filter(None, self.script.tokens[token].readings)):
                sources = [(state, cost + OTHER_READING * bool(rank)) for state, cost in entries]
                for number, word in enumerate(reading, 1):
                    target = after if number == len(reading) else self._state(math.inf, NO_FALLBACK)
                    self.labels.append((token, word, target == after))
                    self.arcs += [(state, target, len(MARKS) + len(self.labels), cost) for state, cost in sources]
                    sources = [(target, 0.0)]
            before = after
        return first if window.opens_at_first else hub

    def grammar(self, starts: list[int]) -> Grammar:
        final_costs, fallbacks = map(np.array, zip(*self.states, strict=True))
        sources, targets, words, costs = map(np.array, zip(*self.arcs, strict=True))
        leaving, last_words = np.full(len(fallbacks), LEAVING), np.full(len(fallbacks), NO_WORD)
        return Grammar(sources, targets, words, costs, final_costs, fallbacks, leaving, last_words, np.array(starts))

    def _adjoin(self, previous: int, token: int) -> bool:
        return not any(any(self.script.tokens[between].readings) for between in range(previous + 1, token))

    def _state(self, final_cost: float, fallback: int) -> int:
        self.states.append((final_cost, fallback))
        return len(self.states) - 1
