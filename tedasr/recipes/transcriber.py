"""A saved system, opened to transcribe whole recordings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import torch

from tedasr.corpus.types import Corpus, Recording, Utterance, respelt_utterances
from tedasr.diarization.segmentation import segment
from tedasr.errors import AudioError
from tedasr.recipes.combination import Combination
from tedasr.recipes.progress import track
from tedasr.recipes.recordings import Faults
from tedasr.recipes.run import Run
from tedasr.recipes.saving import Saved, open_system
from tedasr.recipes.settings import SearchConfig, TrainerConfig
from tedasr.recipes.starter import STARTER, find_system
from tedasr.recipes.subject import SubjectConfig, fitted
from tedasr.recipes.system import Heard, System
from tedasr.rescoring.tuning import PassSwitches
from tedasr.search.engine import Engine
from tedasr.search.selection import choose_engine
from tedasr.threads import map_large
from tedasr.transcripts.transcript import Transcript


@dataclass
class SystemConfig:
    system: str = STARTER
    lm: SubjectConfig = field(default_factory=SubjectConfig)
    words: str | None = None  # a file of words to add, with or without their phones
    cache: str | None = None  # for the graph that those need; by default the user's cache folder
    passes: PassSwitches = field(default_factory=PassSwitches)  # one that the system lacks stays off
    search: SearchConfig = field(default_factory=SearchConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)


@dataclass(frozen=True)
class Transcriber:
    run: Run
    system: System | Combination
    engine: Engine

    @classmethod
    def open(cls, run: Run, config: SystemConfig) -> "Transcriber":
        config.lm.check()
        engine, is_fitted = (
            choose_engine(config.search.engine, run.device),
            config.lm.arpa or config.lm.text or config.words,
        )

        def as_asked(saved: Saved) -> Saved:
            saved = _with_settings(saved, config)
            return fitted(run, saved, config.lm, config.words) if is_fitted else saved

        saved = find_system(run, config.system, with_graph=not is_fitted)
        return cls(run, open_system(saved, Path(config.system), run.device, as_asked), engine)

    def transcripts(self, corpus: Corpus, faults: Faults) -> Iterator[tuple[Transcript, list[Heard]]]:
        """Each recording's, as soon as it is done."""
        progress = self.run.progress
        pieces = map_large(partial(_found_speech, self.run.device, faults), corpus.unsegmented)
        found = dict(zip(corpus.unsegmented, track(progress, "finding speech", pieces, len(corpus.unsegmented))))
        utterances = respelt_utterances(corpus.utterances, set(self.system.words)) if corpus.utterances else []
        utterances += [utterance for pieces in found.values() for utterance in pieces or ()]
        readable = {*corpus.recordings, *(each for each in found if found[each] is not None)}
        for recording in readable - {utterance.recording for utterance in utterances}:
            yield Transcript(recording, []), []

        def transcribe(some: list[Utterance]) -> Iterator[Heard]:
            return track(progress, "decoding", self.system.transcribe(some, self.engine), len(some))

        for recording, heard in _by_recording(transcribe, utterances, faults):
            yield Transcript(recording, sorted((each.segment for each in heard), key=lambda part: part.start)), heard


def _with_settings(saved: Saved, config: SystemConfig) -> Saved:
    settings, passes, wanted = saved.settings, saved.settings.passes, config.passes
    passes = replace(
        passes,
        ngram=passes.ngram and wanted.ngram,
        rnn_share=passes.rnn_share * wanted.rnn,
        mbr=passes.mbr and wanted.mbr,
    )
    return replace(saved, settings=replace(settings, search=config.search.applied_to(settings.search), passes=passes))


def _found_speech(device: torch.device, faults: Faults, recording: Recording) -> list[Utterance] | None:
    try:
        return segment(recording, device)
    except AudioError as error:
        faults(error)
        return None


def _by_recording(
    transcribe: Callable[[list[Utterance]], Iterator[Heard]], utterances: list[Utterance], faults: Faults
) -> Iterator[tuple[Recording, list[Heard]]]:
    """After a recording that proves damaged, the work starts again on those that are not done."""
    left = Counter(utterance.recording for utterance in utterances)
    while left:
        heard: dict[Recording, list[Heard]] = defaultdict(list)
        try:
            for each in transcribe([utterance for utterance in utterances if utterance.recording in left]):
                recording = each.utterance.recording
                heard[recording].append(each if each.utterance.words else each._replace(lattice=None))
                if len(heard[recording]) == left[recording]:
                    del left[recording]
                    yield recording, heard.pop(recording)
        except AudioError as error:
            faults(error)
            left = Counter({recording: count for recording, count in left.items() if recording.path != error.path})
