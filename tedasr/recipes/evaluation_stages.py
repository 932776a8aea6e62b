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
from tedasr.features.shards import in_equal_parts
from tedasr.gmm.model import Gmm
from tedasr.graphs.usage import Usage
from tedasr.lm.storage import load_ngrams
from tedasr.ranks import Ranks
from tedasr.recipes.acoustics import Acoustics
from tedasr.recipes.cache import Artifact, File, Files, paths_of
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.evaluation import Scorecard, first_pass_wer, reference
from tedasr.recipes.graph_stages import compile_lm
from tedasr.recipes.progress import track
from tedasr.recipes.run import FIGURES, Run, Snapshot, stage
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import Decoded, Heard, Settings, System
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

    def opened(self, run: Run, passes: Passes | None = None) -> System:
        settings = replace(self.settings, passes=passes or self.settings.passes)
        return System.from_files(paths_of(self.files), settings, run.device)

    def own(self, ranks: Ranks) -> list[Utterance]:
        """This rank's talks. The ranks' lists, one after the other, have all the talks in order."""
        parts = in_equal_parts(by_speaker(self.speech.utterances), ranks.count)
        return [utterance for number in ranks.own(len(parts)) for talk in parts[number] for utterance in talk]

    def judge(self, run: Run) -> Callable[[AcousticModel], float]:
        """The first-pass WER of any model in the place of the system's own. Every rank must ask."""
        system, engine = self.opened(run), choose_engine(self.engine, run.device)
        batches = list(system.acoustics.adapted(self.own(run.ranks), partial(engine.decode, system.graph)))
        utterances, speech = [u for some, _ in batches for u in some], [each for _, some in batches for each in some]

        def wer(model: AcousticModel) -> float:
            lattices = system.search((each._replace(model=model) for each in speech), engine)
            return first_pass_wer(system, chain(*run.ranks.gathered([list(map(Decoded, utterances, lattices))])))

        return wer


@stage("evaluate", version=3, spread=True)
def tune(run: Run, folder: Path, trial: Trial, allowed: PassSwitches) -> None:
    """Every pass that is allowed is tuned, and then scored."""
    system = trial.opened(run, Passes(ngram=allowed.ngram, rnn_share=float(allowed.rnn)))
    decoded = list(chain(*run.ranks.gathered([list(_decode(run, system, trial.own(run.ranks), trial.engine))])))
    if run.ranks.leads:
        lattices, references = Lattices([each.lattice for each in decoded], system.rescorer), _references(decoded)
        steps = Dev(lattices, references, system.words, system.settings.search.acoustic_scale).tune(allowed)
        (folder / STEPS).write_text(json.dumps([(name, asdict(passes), kept) for name, passes, kept in steps]))
        _score(folder, system, _heard(system, [(decoded, lattices)], steps), steps)


@stage("evaluate", version=3, spread=True)
def evaluate(run: Run, folder: Path, trial: Trial, steps: list[Step]) -> None:
    everything = Passes(ngram=any(s.passes.ngram for s in steps), rnn_share=max(s.passes.rnn_share for s in steps))
    system = trial.opened(run, everything)
    own = _heard(system, system.batches(_decode(run, system, trial.own(run.ranks), trial.engine)), steps)
    heard = chain(*run.ranks.gathered([list(own)]))
    if run.ranks.leads:
        _score(folder, system, heard, steps)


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


def _heard(
    system: System, batches: Iterable[tuple[list[Decoded], Lattices]], steps: list[Step]
) -> Iterator[tuple[str, Heard]]:
    for decoded, lattices in batches:
        for name, passes, _ in steps:
            yield from ((name, heard) for heard in system.hear(decoded, lattices, passes))


def _score(folder: Path, system: System, after_steps: Iterable[tuple[str, Heard]], steps: list[Step]) -> None:
    scorecards, segments = defaultdict[str, Scorecard](Scorecard), defaultdict(list)
    final = [step.name for step in steps if step.kept][-1]
    scorecards[final] = Scorecard(system.words)
    for name, heard in after_steps:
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
