"""A system: all that turns audio into words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch

from tedasr.corpus.types import Utterance
from tedasr.graphs.storage import load_graph
from tedasr.lm.storage import load_ngrams
from tedasr.recipes import system_files as names
from tedasr.recipes.acoustics import Acoustics
from tedasr.recipes.adapter import AdaptationOptions
from tedasr.recipes.system_files import load_rnn, load_words
from tedasr.rescoring.ngram import NgramScorer
from tedasr.rescoring.passes import Lattices, Passes, Rescorer, judged_words
from tedasr.rescoring.recurrent import RnnScorer
from tedasr.search.acoustic import Scorable
from tedasr.search.engine import DecodeOptions, Engine
from tedasr.search.graph import Graph
from tedasr.search.joint import Joint
from tedasr.search.word_lattice import Weights, WordLattice, to_word_lattice
from tedasr.threads import thread_map
from tedasr.transcripts.transcript import Segment, TimedWord, without_overlaps

UTTERANCES_RESCORED_TOGETHER = 256


@dataclass(frozen=True)
class Settings:
    search: DecodeOptions
    adaptation: AdaptationOptions
    mllr: bool
    passes: Passes = field(default_factory=Passes)
    gmm_share: float = 0.0  # of an adapted hybrid's scores


class Decoded(NamedTuple):
    utterance: Utterance
    lattice: WordLattice


class Heard(NamedTuple):
    utterance: Utterance
    segment: Segment
    lattice: WordLattice | None  # of the first pass


@dataclass(frozen=True)
class System:
    acoustics: Acoustics
    graph: Graph
    words: list[str]
    rescorer: Rescorer
    settings: Settings

    @classmethod
    def from_files(cls, files: Mapping[str, Path], settings: Settings, device: torch.device) -> "System":
        """`files` has a path for each name in `system_files` that the system uses."""
        acoustics = Acoustics.from_files(files, settings.adaptation, settings.mllr, device)
        if settings.gmm_share and (gmm := acoustics.adapter.second_pass):
            acoustics = replace(acoustics, model=Joint(acoustics.model, gmm, gmm.means.shape[1], settings.gmm_share))
        words = load_words(files[names.WORDS])
        return cls.around(acoustics, load_graph(files[names.GRAPH], len(words)), words, files, settings)

    @classmethod
    def around(
        cls, acoustics: Acoustics, graph: Graph, words: list[str], files: Mapping[str, Path], settings: Settings
    ) -> "System":
        return cls(acoustics, graph, words, _rescorer(files, words, settings, acoustics.device), settings)

    def decode(self, utterances: list[Utterance], engine: Engine) -> Iterator[Decoded]:
        """Adaptation and the search, talk by talk."""
        for some, scorables in self.acoustics.adapted(utterances, partial(engine.decode, self.graph)):
            yield from map(Decoded, some, self.search(scorables, engine))

    def search(self, speech: Iterable[Scorable], engine: Engine) -> Iterator[WordLattice]:
        options = self.settings.search
        to_words = partial(to_word_lattice, acoustic_scale=options.acoustic_scale, beam=options.lattice_beam)
        return thread_map(to_words, engine.decode(self.graph, speech, options))

    def transcribe(self, utterances: list[Utterance], engine: Engine) -> Iterator[Heard]:
        for batch, lattices in self.batches(self.decode(utterances, engine)):
            yield from self.hear(batch, lattices, self.settings.passes)

    def batches(self, decoded: Iterable[Decoded]) -> Iterator[tuple[list[Decoded], Lattices]]:
        stream = iter(decoded)
        while batch := list(islice(stream, UTTERANCES_RESCORED_TOGETHER)):
            yield batch, Lattices([each.lattice for each in batch], self.rescorer)

    def hear(self, decoded: list[Decoded], lattices: Lattices, passes: Passes) -> Iterator[Heard]:
        shift = self.acoustics.frame_shift
        judged = thread_map(partial(judged_words, passes=passes), lattices.after(passes))
        for (utterance, lattice), spans in zip(decoded, judged, strict=True):
            words = []
            for (word, *frames), confidence in spans:
                start, end = (round(min(utterance.start + shift * at, utterance.end), 3) for at in frames)
                words.append(TimedWord(self.words[word], start, end, round(confidence, 3)))
            voice = utterance.channel or 0, utterance.speaker_name, utterance.gender
            yield Heard(utterance, Segment(utterance.start, utterance.end, without_overlaps(words), *voice), lattice)


def _rescorer(files: Mapping[str, Path], words: list[str], settings: Settings, device: torch.device) -> Rescorer:
    """It has the models that the settings' passes use."""
    passes, search = settings.passes, settings.search
    first = NgramScorer(load_ngrams(files[names.LM]), words) if passes.ngram or passes.rnn_share else None
    larger = NgramScorer(load_ngrams(files[names.LARGER_LM]), words) if passes.ngram else None
    rnn = RnnScorer(load_rnn(files[names.RNN], device), words) if passes.rnn_share else None
    return Rescorer(first, larger, rnn, Weights(1 / search.acoustic_scale), search.lattice_beam)
