"""Transcribing audio with a saved system."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from omegaconf import MISSING

from tedasr.corpus.types import Recording, Utterance, respelt_utterances
from tedasr.diarization.segmentation import segment
from tedasr.errors import AudioError
from tedasr.recipes.cache import cache_folder
from tedasr.recipes.evaluation import Scorecard
from tedasr.recipes.outputs import Faults, check_outputs, read_audio
from tedasr.recipes.progress import Progress, silent, track
from tedasr.recipes.run import Run
from tedasr.recipes.saving import Saved, open_system
from tedasr.recipes.settings import SearchConfig, TrainerConfig
from tedasr.recipes.starter import STARTER, find_system
from tedasr.recipes.subject import SubjectConfig, fitted, subject_files
from tedasr.recipes.system import Heard
from tedasr.recipes.tracking import LoggerConfig, Tracker
from tedasr.rescoring.tuning import PassSwitches
from tedasr.search.selection import choose_engine
from tedasr.threads import map_large
from tedasr.transcripts.transcript import Transcript
from tedasr.transcripts.writers import SUFFIXES, transcript_files, write_files

RESULTS = "results.json"


@dataclass
class DecodeConfig:
    """The schema of `conf/decode.yaml`."""

    system: str = STARTER
    audio: str = MISSING
    out: str = MISSING
    lm: SubjectConfig = field(default_factory=SubjectConfig)
    words: str | None = None  # a file of words to add, with or without their phones
    cache: str | None = None  # for the graph that those need; by default the user's cache folder
    passes: PassSwitches = field(default_factory=PassSwitches)  # one that the system lacks stays off
    search: SearchConfig = field(default_factory=SearchConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)


def decode(config: DecodeConfig, progress: Progress = silent) -> dict[str, Any]:
    """Writes each recording's files as soon as it is done. Returns the scores, where the audio has references."""
    device, out = config.trainer.device(), Path(config.out).expanduser()
    run = Run(cache_folder(config.cache), device, progress, Tracker(LoggerConfig()))
    engine = choose_engine(config.search.engine, device)
    config.lm.check()
    corpus, faults = read_audio(Path(config.audio).expanduser())
    inputs, scored = subject_files(run, config.lm, config.words), any(each.words for each in corpus.utterances)
    check_outputs(corpus.recordings + corpus.unsegmented, SUFFIXES, out, inputs, RESULTS if scored else "")
    saved = find_system(run, config.system, with_graph=not inputs)
    system = open_system(saved, Path(config.system), device, partial(_as_asked, run, config))
    out.mkdir(parents=True, exist_ok=True)

    pieces = map_large(partial(_found_speech, device, faults), corpus.unsegmented)
    found = dict(zip(corpus.unsegmented, track(progress, "finding speech", pieces, len(corpus.unsegmented))))
    utterances = respelt_utterances(corpus.utterances, set(system.words))
    utterances += [utterance for pieces in found.values() for utterance in pieces or ()]
    silent_ones = {*corpus.recordings, *(each for each in found if found[each] is not None)}
    for recording in silent_ones - {utterance.recording for utterance in utterances}:
        write_files(transcript_files(Transcript(recording, [])), recording.name, out)

    def transcribe(some: list[Utterance]) -> Iterator[Heard]:
        return track(progress, "decoding", system.transcribe(some, engine), len(some))

    scorecard = Scorecard(system.words)
    for recording, heard in _by_recording(transcribe, utterances, faults):
        segments = sorted((each.segment for each in heard), key=lambda segment: segment.start)
        write_files(transcript_files(Transcript(recording, segments)), recording.name, out)
        for each in heard:
            scorecard.add(each)
    if (figures := scorecard.figures())["words"]:
        (out / RESULTS).write_text(json.dumps(figures, indent=1) + "\n")
    faults.raise_any(out)
    return figures if figures["words"] else {}


def _as_asked(run: Run, config: DecodeConfig, saved: Saved) -> Saved:
    settings, passes, wanted = saved.settings, saved.settings.passes, config.passes
    passes = replace(
        passes,
        ngram=passes.ngram and wanted.ngram,
        rnn_share=passes.rnn_share * wanted.rnn,
        mbr=passes.mbr and wanted.mbr,
    )
    saved = replace(saved, settings=replace(settings, search=config.search.applied_to(settings.search), passes=passes))
    return fitted(run, saved, config.lm, config.words) if config.lm.arpa or config.lm.text or config.words else saved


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
