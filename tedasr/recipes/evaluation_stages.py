"""The stages that decode dev and test."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from torch import nn

from tedasr.corpus.types import Utterance
from tedasr.hmm.model import Hmm
from tedasr.hmm.tree import Tree
from tedasr.recipes.cache import Artifact
from tedasr.recipes.evaluation import Scorecard
from tedasr.recipes.language import Dictionary, decoding_graph
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import System
from tedasr.scoring.tuning import tune_weights
from tedasr.scoring.wer import Errors, scored_words
from tedasr.search.acoustic import AcousticModel
from tedasr.search.engine import DecodeOptions
from tedasr.search.graph import Graph
from tedasr.search.selection import EngineName, choose_engine
from tedasr.search.word_lattice import Weights, WordLattice

FIGURES = "figures.json"


@dataclass(frozen=True)
class Parts:
    """The stages whose files make a system."""

    features: Artifact
    model: Artifact
    graph: Artifact
    search: DecodeOptions


@stage("evaluate", version=1)
def evaluate(run: Run, folder: Path, parts: Parts, speech: Speech, engine: EngineName, weights: Weights | None) -> None:
    """Decode and score. Without `weights`, the best for this speech are found first."""
    folders = parts.features.folder, parts.model.folder, parts.graph.folder
    system = System.from_parts(*folders, parts.search, weights or Weights(1), run.device)
    decoded = _decode(run, system, speech.utterances, engine)
    if weights is None:
        lattices = list(decoded)
        system, decoded = replace(system, weights=_tune(system, lattices)[0]), iter(lattices)
    scorecard = Scorecard(system.words)
    for utterance, lattice in decoded:
        scorecard.add(utterance, lattice, system.best_segment(utterance, lattice))
    (folder / FIGURES).write_text(json.dumps({**scorecard.figures(), "weights": vars(system.weights)}))


def _decode(
    run: Run, system: System, utterances: list[Utterance], engine: EngineName
) -> Iterator[tuple[Utterance, WordLattice]]:
    lattices = system.lattices(utterances, choose_engine(engine, run.device))
    return track(run.progress, run.stage_name, lattices, len(utterances))


def _tune(system: System, decoded: Iterable[tuple[Utterance, WordLattice]]) -> tuple[Weights, Errors]:
    references = ((lattice, scored_words(utterance.words)) for utterance, lattice in decoded)
    return tune_weights(references, system.words, system.search.acoustic_scale)


class DevProbe:
    """The WER of a model in training, on a sample of dev. A tree's graph is built once, with its first transitions."""

    def __init__(
        self, run: Run, dev: Speech, lm: Artifact, dictionary: Dictionary, search: DecodeOptions, engine: EngineName
    ) -> None:
        self.run, self.lm, self.dictionary, self.search, self.engine = run, lm, dictionary, search, engine
        self.utterances = dev.utterances[:: max(round(60 * dev.hours / run.tracker.config.wer_minutes), 1)]
        self._compiled: tuple[Tree, Graph, list[str]] | None = None

    def __call__(self, features: nn.Module, hmm: Hmm, model: AcousticModel) -> float:
        if self._compiled is None or self._compiled[0] is not hmm.tree:
            self._compiled = (hmm.tree, *decoding_graph(self.lm, self.dictionary, hmm))
        _, graph, words = self._compiled
        system = System(features, model, graph, words, self.search, Weights(1), self.run.device)
        return _tune(system, _decode(self.run, system, self.utterances, self.engine))[1].wer
