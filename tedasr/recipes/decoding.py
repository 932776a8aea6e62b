"""Transcribing audio into files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import MISSING

from tedasr.recipes.cache import cache_folder
from tedasr.recipes.evaluation import Scorecard
from tedasr.recipes.outputs import check_outputs
from tedasr.recipes.progress import Progress, silent
from tedasr.recipes.recordings import Faults, own_part, raise_any, read_audio
from tedasr.recipes.run import Run
from tedasr.recipes.subject import subject_files
from tedasr.recipes.team import Member, on_every_rank
from tedasr.recipes.transcriber import SystemConfig, Transcriber
from tedasr.text.files import write_whole
from tedasr.transcripts.writers import SUFFIXES, transcript_files, write_files

RESULTS = "results.json"


@dataclass
class DecodeConfig(SystemConfig):
    """The schema of `conf/decode.yaml`."""

    audio: str = MISSING
    out: str = MISSING


def decode(config: DecodeConfig, progress: Progress = silent) -> dict[str, Any] | None:
    """Returns the scores, which are empty if the audio has no references. Only the first rank returns any."""
    out = Path(config.out).expanduser()
    if (done := on_every_rank(config.trainer, _decode_own, config, progress)) is None:
        return None
    scorecards, faults = zip(*done, strict=True)
    if (figures := Scorecard.joined(scorecards).figures())["words"]:
        write_whole(out / RESULTS, json.dumps(figures, indent=1) + "\n")
    raise_any(faults, out)
    return figures if figures["words"] else {}


def _decode_own(member: Member, config: DecodeConfig, progress: Progress) -> tuple[Scorecard, Faults]:
    run, out = Run(cache_folder(config.cache), member.device, progress), Path(config.out).expanduser()
    corpus, faults = read_audio(Path(config.audio).expanduser())
    if member.ranks.leads:
        inputs, scored = subject_files(run, config.lm, config.words), any(each.words for each in corpus.utterances)
        check_outputs(corpus.recordings + corpus.unsegmented, SUFFIXES, out, inputs, RESULTS if scored else "")
    member.ranks.wait()
    transcriber = Transcriber.open(run, config)
    scorecard = Scorecard(transcriber.system.words)
    for transcript, heard in transcriber.transcripts(own_part(corpus, member.ranks), faults):
        write_files(transcript_files(transcript), transcript.recording.name, out)
        for each in heard:
            scorecard.add(each)
    return scorecard, faults
