"""Decoding dev and test within a run."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from tedasr.corpus.types import Utterance, by_speaker
from tedasr.gmm.model import Gmm
from tedasr.graphs.usage import Usage
from tedasr.lm.storage import load_ngrams
from tedasr.recipes.acoustics import Acoustics
from tedasr.recipes.cache import Artifact, File, Files, paths_of
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.evaluation import Scorecard, first_pass_wer, reference
from tedasr.recipes.graph_stages import compile_lm
from tedasr.recipes.progress import track
from tedasr.recipes.run import FIGURES, Run, Snapshot, stage
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import Decoded, Settings, System
from tedasr.rescoring.passes import Lattices, Passes
from tedasr.rescoring.tuning import Dev, PassSwitches, Step
from tedasr.search.acoustic import AcousticModel
from tedasr.search.graph import Graph
from tedasr.search.selection import EngineName, choose_engine
from tedasr.transcripts.transcript import Segment, TimedWord

STEPS, SEGMENTS = "steps.json", "segments.json"
FINAL = "final"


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

    def judge(self, run: Run) -> Callable[[AcousticModel], float]:
        """The first-pass WER of any model in the place of the system's own."""
        system = System.from_files(paths_of(self.files), self.settings, run.device)
        engine = choose_engine(self.engine, run.device)
        batches = system.acoustics.adapted(self.speech.utterances, partial(engine.decode, system.graph))
        utterances, speech = (list(chain(*parts)) for parts in zip(*batches, strict=True))

        def wer(model: AcousticModel) -> float:
            lattices = system.search((each._replace(model=model) for each in speech), engine)
            return first_pass_wer(system, map(Decoded, utterances, lattices))

        return wer


@stage("evaluate", version=2)
def tune(run: Run, folder: Path, trial: Trial, allowed: PassSwitches) -> None:
    """Every pass that is allowed is tuned, and then scored."""
    everything = Passes(ngram=allowed.ngram, rnn_share=float(allowed.rnn))
    system, stream = replace(trial, settings=replace(trial.settings, passes=everything)).run(run)
    decoded = list(stream)
    lattices, references = Lattices([each.lattice for each in decoded], system.rescorer), _references(decoded)
    steps = Dev(lattices, references, system.words, system.settings.search.acoustic_scale).tune(allowed)
    (folder / STEPS).write_text(json.dumps([(name, asdict(passes), kept) for name, passes, kept in steps]))
    _score(folder, system, [(decoded, lattices)], steps)


@stage("evaluate", version=2)
def evaluate(run: Run, folder: Path, trial: Trial, steps: list[Step]) -> None:
    everything = Passes(ngram=any(s.passes.ngram for s in steps), rnn_share=max(s.passes.rnn_share for s in steps))
    system, decoded = replace(trial, settings=replace(trial.settings, passes=everything)).run(run)
    _score(folder, system, system.batches(decoded), steps)


def steps_of(tuned: Artifact) -> list[Step]:
    listed = json.loads((tuned.folder / STEPS).read_text())
    return [Step(name, Passes.from_json(passes), kept) for name, passes, kept in listed]


def final_passes(steps: list[Step]) -> Passes:
    return [step.passes for step in steps if step.kept][-1]


def segments_of(scored: Artifact) -> dict[str, list[Segment]]:
    """What was heard in each utterance, talk by talk: after each pass, and in the end."""
    return {
        name: [Segment(start, end, [TimedWord(*word) for word in words], *rest) for start, end, words, *rest in listed]
        for name, listed in json.loads((scored.folder / SEGMENTS).read_text()).items()
    }


def _score(folder: Path, system: System, batches: Iterable[tuple[list[Decoded], Lattices]], steps: list[Step]) -> None:
    scorecards, segments = defaultdict[str, Scorecard](Scorecard), defaultdict(list)
    final = [step.name for step in steps if step.kept][-1]
    scorecards[final] = Scorecard(system.words)
    for decoded, lattices in batches:
        for name, passes, _ in steps:
            for heard in system.hear(decoded, lattices, passes):
                scorecards[name].add(heard if name == final else heard._replace(lattice=None))
                segments[name].append(heard.segment)
    after = {step.name: scorecards[step.name].figures()["wer"] for step in steps}
    (folder / FIGURES).write_text(json.dumps({"wer_after": after, **scorecards[final].figures()}))
    (folder / SEGMENTS).write_text(json.dumps({**segments, FINAL: segments[final]}))


def _references(decoded: list[Decoded]) -> list[list[str]]:
    return [reference(each.utterance) for each in decoded]


def _decode(run: Run, system: System, utterances: list[Utterance], engine: EngineName) -> Iterator[Decoded]:
    decoded = system.decode(utterances, choose_engine(engine, run.device))
    return track(run.progress, f"{run.stage_name}: decoding", decoded, len(utterances))


class DevProbe:
    """The WER of a model in training, on the start of each dev talk. A tree's graph is built once."""

    def __init__(
        self, run: Run, dev: Speech, lm: File, dictionary: Dictionary, settings: Settings, engine: EngineName
    ) -> None:
        self.run, self.lm, self.dictionary, self.engine = run, lm, dictionary, engine
        self.settings = settings
        share = run.tracker.config.wer_minutes / 60 / dev.hours
        self.utterances = [u for talk in by_speaker(dev.utterances) for u in talk[: math.ceil(share * len(talk))]]
        self._compiled: tuple[bytes, Graph, list[str]] | None = None

    def __call__(self, snapshot: Snapshot) -> float:
        files, hmm, model = snapshot
        shape = b"".join(array.tobytes() for array in hmm.tree)
        if self._compiled is None or self._compiled[0] != shape:
            self._compiled = (shape, *compile_lm(load_ngrams(self.lm.path), self.dictionary.lexicon, hmm, Usage()))
        _, graph, words = self._compiled
        paths, options = paths_of(files), self.settings.adaptation
        acoustics = Acoustics.around(model, hmm.tree, paths, options, False, self.run.device)
        if acoustics.adapter.canonical and not acoustics.adapter.first_pass and isinstance(model, Gmm):  # within SAT
            acoustics = replace(acoustics, adapter=replace(acoustics.adapter, first_pass=model, second_pass=model))
        system = System.around(acoustics, graph, words, paths, self.settings)
        return first_pass_wer(system, _decode(self.run, system, self.utterances, self.engine))
