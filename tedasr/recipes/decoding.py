"""Transcribing audio with a saved system."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from omegaconf import MISSING

from tedasr.corpus.audio import describe
from tedasr.corpus.pauses import cut_at_pauses
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Recording, Utterance, respelt_utterances
from tedasr.errors import InputError
from tedasr.recipes.evaluation import Scorecard
from tedasr.recipes.progress import Progress, silent, track
from tedasr.recipes.run import Run, cache_folder
from tedasr.recipes.saving import Saved, load_system
from tedasr.recipes.settings import SearchConfig, TrainerConfig
from tedasr.recipes.subject import SubjectConfig, fitted
from tedasr.recipes.tracking import LoggerConfig, Tracker
from tedasr.rescoring.tuning import PassSwitches
from tedasr.search.selection import choose_engine
from tedasr.threads import thread_map
from tedasr.transcripts.transcript import Segment, Transcript
from tedasr.transcripts.writers import output_paths, write_transcript

RESULTS = "results.json"


@dataclass
class DecodeConfig:
    """The schema of `conf/decode.yaml`."""

    system: str = MISSING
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
    engine = choose_engine(config.search.engine, device)
    config.lm.check()
    recordings, utterances = _find_speech(Path(config.audio).expanduser(), out)
    run = Run(cache_folder(config.cache), device, progress, Tracker(LoggerConfig()))
    system = load_system(Path(config.system).expanduser(), device, partial(_as_asked, run, config))
    utterances = respelt_utterances(utterances, set(system.words))
    out.mkdir(parents=True, exist_ok=True)

    scorecard = Scorecard(system.words)
    segments: dict[Recording, list[Segment]] = defaultdict(list)
    expected = Counter(utterance.recording for utterance in utterances)
    for recording in set(recordings) - set(expected):
        write_transcript(Transcript(recording, []), out)
    for heard in track(progress, "decoding", system.transcribe(utterances, engine), len(utterances)):
        scorecard.add(heard)
        segments[recording := heard.utterance.recording].append(heard.segment)
        if len(segments[recording]) == expected[recording]:
            write_transcript(Transcript(recording, sorted(segments.pop(recording))), out)

    if not (figures := scorecard.figures())["words"]:
        return {}
    (out / RESULTS).write_text(json.dumps(figures, indent=1) + "\n")
    return figures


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


def _find_speech(audio: Path, out: Path) -> tuple[list[Recording], list[Utterance]]:
    """A corpus's own segments where it has them, and pieces between pauses elsewhere."""
    corpus = read_corpus(audio)
    whole = [describe(path, audio if audio.is_dir() else audio.parent) for path in corpus.untranscribed]
    if not (recordings := corpus.recordings + whole):
        raise InputError(f"{audio} holds no audio. Give a folder with WAV, FLAC, Opus, MP3 or SPHERE files.")
    _check_outputs(recordings, out, scored=bool(corpus.utterances))
    return recordings, corpus.utterances + [piece for pieces in thread_map(cut_at_pauses, whole) for piece in pieces]


def _check_outputs(recordings: list[Recording], out: Path, scored: bool) -> None:
    """No output may land on another, or on a file that lies with the audio, such as a talk's own subtitles."""
    owners = {Path(RESULTS).stem: out / RESULTS} if scored else {}
    audio_folders = {folder.resolve() for folder in {recording.path.parent for recording in recordings}}
    for recording in recordings:
        if (other := owners.setdefault(recording.name.casefold(), recording.path)) != recording.path:
            raise InputError(f"{recording.path} and {other} would be written under one name. Rename the first.")
        for path in output_paths(recording.name, out):
            if path.exists() and path.parent.resolve() in audio_folders:
                raise InputError(f"{path} lies with the audio, and will not be overwritten. Choose another out.")
