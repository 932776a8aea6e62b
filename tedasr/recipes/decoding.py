"""Transcribing audio with a saved system."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from omegaconf import MISSING

from tedasr.corpus.audio import describe
from tedasr.corpus.pauses import cut_at_pauses
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Recording, Utterance
from tedasr.errors import InputError
from tedasr.recipes.evaluation import Scorecard
from tedasr.recipes.progress import Progress, silent, track
from tedasr.recipes.saving import load_system
from tedasr.recipes.settings import SearchConfig, TrainerConfig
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
    search: SearchConfig = field(default_factory=SearchConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)


def decode(config: DecodeConfig, progress: Progress = silent) -> dict[str, Any]:
    """Writes each recording's files as soon as it is done. Returns the scores, where the audio has references."""
    device, out = config.trainer.device(), Path(config.out).expanduser()
    engine = choose_engine(config.search.engine, device)
    system = load_system(Path(config.system).expanduser(), device)
    system = replace(system, settings=replace(system.settings, search=config.search.applied_to(system.settings.search)))
    recordings, utterances = _find_speech(Path(config.audio).expanduser(), out)
    out.mkdir(parents=True, exist_ok=True)

    scorecard = Scorecard(system.words)
    segments: dict[Recording, list[Segment]] = defaultdict(list)
    expected = Counter(utterance.recording for utterance in utterances)
    for recording in set(recordings) - set(expected):
        write_transcript(Transcript(recording, []), out)
    for decoded in track(progress, "decoding", system.decode(utterances, engine), len(utterances)):
        recording, segment = decoded.utterance.recording, system.best_segment(decoded)
        scorecard.add(decoded, segment)
        segments[recording].append(segment)
        if len(segments[recording]) == expected[recording]:
            write_transcript(Transcript(recording, sorted(segments.pop(recording))), out)

    if not (figures := scorecard.figures())["words"]:
        return {}
    (out / RESULTS).write_text(json.dumps(figures, indent=1) + "\n")
    return figures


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
