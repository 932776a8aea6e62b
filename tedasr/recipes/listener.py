"""Listening to a talk with its script in hand, to time that script or to check it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path

import torch

from tedasr.corpus.types import Utterance
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.lm.ngrams import NgramModel
from tedasr.lm.storage import load_ngrams
from tedasr.recipes.acoustics import Acoustics
from tedasr.recipes.graph_stages import compile_lm
from tedasr.recipes.system import Settings
from tedasr.recipes.system_files import HMM, LM, USAGE, load_hmm, load_usage
from tedasr.search.acoustic import Scorable
from tedasr.search.engine import DecodeOptions, Engine
from tedasr.search.graph import Graph
from tedasr.supervision.biased_model import background_of, biased_model
from tedasr.supervision.long_alignment import align_long
from tedasr.supervision.paths import Said, words_of
from tedasr.supervision.windows import Found, align_windows
from tedasr.text.lexicon import Lexicon
from tedasr.text.script import Script
from tedasr.threads import thread_map


@dataclass(frozen=True)
class Manner:
    trusting: bool
    background_words: int
    rough: bool  # the one Gaussian of each state that SAT adapts to will do, and is several times as fast
    beam: float
    max_active: int
    adaptation_seconds: float


TIMING = Manner(True, 500, True, 11.0, 1500, 60.0)
CHECKING = Manner(False, 5000, False, 12.0, 2000, 120.0)  # a label must be able to disagree with its subtitle


@dataclass(frozen=True)
class Hearing:
    """Frames are counted through all the utterances."""

    utterances: list[Utterance]
    speech: list[Scorable]
    heard: list[Said]
    frame_shift: float

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(len(each.frames) for each in self.speech)]

    def home(self, said: Said) -> int:
        return bisect_right(self._offsets, said.start) - 1

    def seconds(self, said: Said, frames: Iterable[int] | None = None) -> list[float]:
        """Where a word's frames lie in its recording; by default its start and end."""
        utterance, offset = self.utterances[home := self.home(said)], self._offsets[home]
        times = (utterance.start + self.frame_shift * (frame - offset) for frame in frames or (said.start, said.end))
        return [round(min(time, utterance.end), 3) for time in times]


@dataclass(frozen=True)
class Listener:
    acoustics: Acoustics
    hmm: Hmm
    usage: Usage
    lexicon: Lexicon  # it pronounces the scripts' words
    background: NgramModel
    manner: Manner
    options: DecodeOptions
    engine: Engine

    @classmethod
    def from_files(
        cls,
        files: Mapping[str, Path],
        settings: Settings,
        lexicon: Lexicon,
        manner: Manner,
        engine: Engine,
        device: torch.device,
    ) -> "Listener":
        """It needs no decoding graph. With the script's help, one cheap pass over part of a talk is enough to adapt."""
        adaptation = replace(settings.adaptation, passes=1, seconds=manner.adaptation_seconds)
        options = DecodeOptions(settings.search.acoustic_scale, manner.beam, 0.01, manner.max_active)
        acoustics = Acoustics.from_files(files, adaptation, settings.mllr, device)
        background = background_of(load_ngrams(files[LM]), manner.background_words)
        hmm, usage = load_hmm(files[HMM]), load_usage(files[USAGE])
        return cls(acoustics, hmm, usage, lexicon, background, manner, options, engine)

    def graph(self, script: Script) -> tuple[Graph, list[str]]:
        model = biased_model(script.words, self.background, self.manner.trusting)
        return compile_lm(model, self.lexicon, self.hmm, self.usage)

    def hear(self, utterances: list[Utterance], script: Script) -> Hearing:
        if not utterances or not script.words:
            return Hearing([], [], [], self.acoustics.frame_shift)
        graph, words = self.graph(script)
        search = partial(self.engine.decode, graph)
        adapted = {
            u: each for batch in self.acoustics.adapted(utterances, search) for u, each in zip(*batch, strict=True)
        }
        speech, heard, offset = [adapted[utterance] for utterance in utterances], [], 0
        scored, options, adapter = speech, self.options, self.acoustics.adapter
        if self.manner.rough and (target := adapter.canonical):
            scored = [Scorable(target, each.frames[:, : target.means.shape[1]]) for each in speech]
            options = replace(options, acoustic_scale=adapter.options.first_pass.acoustic_scale)
        for path in thread_map(lambda each: each.best_path(options.acoustic_scale), search(scored, options)):
            heard += words_of(path, words, offset)
            offset += len(path.transitions)
        return Hearing(utterances, speech, heard, self.acoustics.frame_shift)

    def find(self, hearing: Hearing, script: Script) -> list[Found]:
        if not hearing.speech:
            return []
        scale = self.options.acoustic_scale
        align = partial(
            align_windows, script=script, lexicon=self.lexicon, hmm=self.hmm, engine=self.engine, acoustic_scale=scale
        )
        return align_long(script, hearing.speech, hearing.heard, hearing.frame_shift, align)
