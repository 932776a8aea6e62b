"""A system: all that turns audio into words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from tedasr.adaptation.regression_tree import grow_regression_tree
from tedasr.corpus.types import Utterance
from tedasr.features.cepstra import Cepstra
from tedasr.features.chain import extract
from tedasr.features.shards import plan_shards
from tedasr.gmm.model import Gmm
from tedasr.graphs.storage import load_graph
from tedasr.hmm.tree import Tree
from tedasr.lm.storage import load_ngrams
from tedasr.recipes import system_files as names
from tedasr.recipes.adapter import AdaptationOptions, Adapter
from tedasr.recipes.module_files import load_for_inference
from tedasr.recipes.system_files import load_gmm_for_search, load_hmm, load_network, load_rnn, load_words
from tedasr.rescoring.ngram import NgramScorer
from tedasr.rescoring.passes import Lattices, Passes, Rescorer, judged_words
from tedasr.rescoring.recurrent import RnnScorer
from tedasr.search.acoustic import AcousticModel
from tedasr.search.engine import DecodeOptions, Engine
from tedasr.search.graph import Graph
from tedasr.search.word_lattice import Weights, WordLattice, to_word_lattice
from tedasr.threads import thread_map
from tedasr.transcripts.transcript import Segment, TimedWord, without_overlaps

HOURS_AT_ONCE = 1.0  # of talks that go through each pass together
UTTERANCES_RESCORED_TOGETHER = 256


@dataclass(frozen=True)
class Settings:
    search: DecodeOptions
    adaptation: AdaptationOptions
    mllr: bool
    passes: Passes = field(default_factory=Passes)


class Decoded(NamedTuple):
    utterance: Utterance
    frames: torch.Tensor  # as the acoustic model scored them
    lattice: WordLattice


class Heard(NamedTuple):
    utterance: Utterance
    segment: Segment
    lattice: WordLattice | None  # of the first pass


@dataclass(frozen=True)
class System:
    features: nn.Module
    adapter: Adapter
    model: AcousticModel
    graph: Graph
    words: list[str]
    rescorer: Rescorer
    settings: Settings
    device: torch.device

    @classmethod
    def from_files(cls, files: Mapping[str, Path], settings: Settings, device: torch.device) -> "System":
        """`files` has a path for each name in `system_files` that the system uses."""
        if names.NETWORK in files:
            model: AcousticModel = load_network(files[names.NETWORK]).for_inference(device)
        else:
            model = load_gmm_for_search(files[names.GMM], device)
        tree, graph = load_hmm(files[names.HMM]).tree, load_graph(files[names.GRAPH])
        return cls.around(model, tree, graph, load_words(files[names.WORDS]), files, settings, device)

    @classmethod
    def around(
        cls,
        model: AcousticModel,
        tree: Tree,
        graph: Graph,
        words: list[str],
        files: Mapping[str, Path],
        settings: Settings,
        device: torch.device,
    ) -> "System":
        """A model that is in memory, with its features and adaptation from files."""
        wanted = (names.FIRST_PASS, names.SECOND_PASS, names.CANONICAL)
        gmms = {name: load_gmm_for_search(files[name], device) for name in wanted if name in files}
        adapter = Adapter(
            tree,
            settings.adaptation,
            gmms.get(names.FIRST_PASS),
            gmms.get(names.SECOND_PASS),
            gmms.get(names.CANONICAL),
            load_for_inference(files[names.ADAPTED_FEATURES], device) if names.ADAPTED_FEATURES in files else None,
            [load_gmm_for_search(files[name], device) for name in names.GENDER_GMMS if name in files],
            grow_regression_tree(model) if settings.mllr and isinstance(model, Gmm) else None,
        )
        features, rescorer = (
            load_for_inference(files[names.FEATURES], device),
            _rescorer(files, words, settings, device),
        )
        return cls(features, adapter, model, graph, words, rescorer, settings, device)

    def decode(self, utterances: list[Utterance], engine: Engine) -> Iterator[Decoded]:
        """Adaptation and the search, talk by talk."""
        options, search = self.settings.search, partial(engine.decode, self.graph)
        to_words = partial(to_word_lattice, acoustic_scale=options.acoustic_scale, beam=options.lattice_beam)
        for talks in plan_shards(utterances, HOURS_AT_ONCE):
            scorables = self.adapter.adapt(self.model, list(extract(self.features, talks, self.device)), search)
            lattices = thread_map(to_words, search(scorables, options))
            yield from map(Decoded, chain.from_iterable(talks), (each.frames for each in scorables), lattices)

    def transcribe(self, utterances: list[Utterance], engine: Engine) -> Iterator[Heard]:
        for batch, lattices in self.batches(self.decode(utterances, engine)):
            yield from self.hear(batch, lattices, self.settings.passes)

    def batches(self, decoded: Iterable[Decoded]) -> Iterator[tuple[list[Decoded], Lattices]]:
        stream = iter(decoded)
        while batch := list(islice(stream, UTTERANCES_RESCORED_TOGETHER)):
            yield batch, Lattices([each.lattice for each in batch], self.rescorer)

    def hear(self, decoded: list[Decoded], lattices: Lattices, passes: Passes) -> Iterator[Heard]:
        shift = next(step.frame_shift for step in self.features.modules() if isinstance(step, Cepstra))
        judged = thread_map(partial(judged_words, passes=passes), lattices.after(passes))
        for (utterance, _, lattice), spans in zip(decoded, judged, strict=True):
            words = []
            for (word, *frames), confidence in spans:
                start, end = (round(min(utterance.start + shift * at, utterance.end), 3) for at in frames)
                words.append(TimedWord(self.words[word], start, end, round(confidence, 3)))
            segment = Segment(utterance.start, utterance.end, without_overlaps(words), utterance.channel or 0)
            yield Heard(utterance, segment, lattice)


def _rescorer(files: Mapping[str, Path], words: list[str], settings: Settings, device: torch.device) -> Rescorer:
    """It has the models that the settings' passes use."""
    passes, search = settings.passes, settings.search
    first = NgramScorer(load_ngrams(files[names.LM]), words) if passes.ngram or passes.rnn_share else None
    larger = NgramScorer(load_ngrams(files[names.LARGER_LM]), words) if passes.ngram else None
    rnn = RnnScorer(load_rnn(files[names.RNN], device), words) if passes.rnn_share else None
    return Rescorer(first, larger, rnn, Weights(1 / search.acoustic_scale), search.lattice_beam)
