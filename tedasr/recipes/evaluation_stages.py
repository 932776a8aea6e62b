"""Decoding dev and test within a run."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tedasr.corpus.types import Utterance, by_speaker
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.recipes.cache import Artifact, Files, paths_of
from tedasr.recipes.evaluation import Scorecard, tune
from tedasr.recipes.language import Dictionary, compile_lm, load_lm
from tedasr.recipes.progress import track
from tedasr.recipes.run import FIGURES, Run, stage
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import Decoded, Settings, System
from tedasr.search.acoustic import AcousticModel
from tedasr.search.graph import Graph
from tedasr.search.selection import EngineName, choose_engine


@dataclass(frozen=True)
class Trial:
    """A system, as files of stages, and the speech to try it on."""

    files: Files
    settings: Settings
    speech: Speech
    engine: EngineName

    def run(self, run: Run) -> tuple[System, Iterator[Decoded]]:
        system = System.from_files(paths_of(self.files), self.settings, run.device)
        return system, _decode(run, system, self.speech.utterances, self.engine)


@stage("evaluate", version=1)
def evaluate(run: Run, folder: Path, trial: Trial, tune_weights: bool) -> None:
    system, decoded = trial.run(run)
    if tune_weights:
        kept = list(decoded)
        system, decoded = replace(system, settings=replace(system.settings, weights=tune(system, kept)[0])), iter(kept)
    scorecard = Scorecard(system.words)
    for each in decoded:
        scorecard.add(each, system.best_segment(each))
    (folder / FIGURES).write_text(json.dumps({**scorecard.figures(), "weights": vars(system.settings.weights)}))


def _decode(run: Run, system: System, utterances: list[Utterance], engine: EngineName) -> Iterator[Decoded]:
    decoded = system.decode(utterances, choose_engine(engine, run.device))
    return track(run.progress, f"{run.stage_name}: decoding", decoded, len(utterances))


class DevProbe:
    """The WER of a model in training, on the start of each dev talk. A tree's graph is built once."""

    def __init__(
        self, run: Run, dev: Speech, lm: Artifact, dictionary: Dictionary, settings: Settings, engine: EngineName
    ) -> None:
        self.run, self.lm, self.dictionary, self.engine = run, lm, dictionary, engine
        self.settings = replace(settings, mllr=False)
        share = run.tracker.config.wer_minutes / 60 / dev.hours
        self.utterances = [u for talk in by_speaker(dev.utterances) for u in talk[: math.ceil(share * len(talk))]]
        self._compiled: tuple[bytes, Graph, list[str]] | None = None

    def __call__(self, files: Files, hmm: Hmm, model: AcousticModel) -> float:
        shape = b"".join(array.tobytes() for array in hmm.tree)
        if self._compiled is None or self._compiled[0] != shape:
            self._compiled = (shape, *compile_lm(load_lm(self.lm), self.dictionary, hmm, Usage()))
        _, graph, words = self._compiled
        system = System.around(model, hmm.tree, graph, words, paths_of(files), self.settings, self.run.device)
        return tune(system, _decode(self.run, system, self.utterances, self.engine))[1].wer
