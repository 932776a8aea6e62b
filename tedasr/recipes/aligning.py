"""Timing transcripts and subtitles, from files into files."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from omegaconf import MISSING

from tedasr.corpus.types import Corpus
from tedasr.errors import InputError
from tedasr.recipes.cache import cache_folder
from tedasr.recipes.outputs import check_outputs
from tedasr.recipes.progress import Progress, silent
from tedasr.recipes.recordings import Faults, raise_any, read_audio
from tedasr.recipes.run import Run
from tedasr.recipes.settings import TrainerConfig
from tedasr.recipes.starter import STARTER
from tedasr.recipes.team import Member, on_every_rank
from tedasr.recipes.timer import ScriptedTalk, Timer
from tedasr.search.selection import EngineName
from tedasr.text.subtitles import Cue, Subtitles, read_subtitles
from tedasr.transcripts.alignment_writers import SUFFIXES, alignment_files
from tedasr.transcripts.writers import write_files

log = logging.getLogger(__name__)

LEAST_FOUND = 0.5  # of a script's tokens; with fewer, the user is told


@dataclass
class EngineConfig:
    engine: EngineName = EngineName.auto


@dataclass
class AlignConfig:
    """The schema of `conf/align.yaml`."""

    audio: str = MISSING
    transcript: str | None = None  # by default what lies beside each recording
    out: str = MISSING
    system: str = STARTER
    words: str | None = None  # a file of words with their phones
    cache: str | None = None
    search: EngineConfig = field(default_factory=EngineConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)


class Tally(NamedTuple):
    found: int
    spoken: int  # tokens, without notes and marks


def align(config: AlignConfig, progress: Progress = silent) -> dict[str, Tally] | None:
    """Writes each recording's files as soon as it is done. Only the first rank returns the tallies."""
    if (done := on_every_rank(config.trainer, _align_own, config, progress)) is None:
        return None
    raise_any((faults for _, faults in done), Path(config.out).expanduser())
    return {name: tally for tallies, _ in done for name, tally in tallies.items()}


def _align_own(member: Member, config: AlignConfig, progress: Progress) -> tuple[dict[str, Tally], Faults]:
    run, out = Run(cache_folder(config.cache), member.device, progress), Path(config.out).expanduser()
    corpus, faults = read_audio(Path(config.audio).expanduser())
    given, listed = (Path(name).expanduser() if name else None for name in (config.transcript, config.words))
    talks, inputs = find_talks(corpus, given, faults)
    suffixes = {*SUFFIXES, *(text.suffix for talk in talks for text in talk.texts.values() if text.suffix)}
    check_outputs([each for talk in talks for each in talk.texts], suffixes, out, [*inputs, *filter(None, [listed])])
    member.ranks.wait()
    timer, tallies = Timer.open(run, config.system, listed, config.search.engine), {}
    for alignment in timer.alignments([talks[number] for number in member.ranks.own(len(talks))], faults):
        write_files(alignment_files(alignment), name := alignment.recording.name, out)
        tallies[name] = tally = Tally(len(alignment.found), sum(t.is_spoken or bool(t.words) for t in alignment.tokens))
        if tally.found < LEAST_FOUND * tally.spoken:
            log.warning("%s: only %d of %d words were found. Check that the text is this recording's.", name, *tally)
    return tallies, faults


def find_talks(corpus: Corpus, given: Path | None, faults: Faults) -> tuple[list[ScriptedTalk], list[Path]]:
    """With the files that their texts come from."""
    recordings = corpus.recordings + corpus.unsegmented
    if given and len(recordings) != 1:
        raise InputError("transcript goes with one recording. For a folder, put each one's text beside it.")
    segments, speakers = defaultdict(list), defaultdict(list)
    for utterance in sorted(corpus.utterances, key=lambda each: each.start):
        if utterance.words is not None and not given:
            segments[utterance.recording].append(utterance)
    talks, inputs = [], []
    for recording in recordings:
        if own := segments[recording]:
            speakers[own[0].speaker].append(recording)
            continue
        try:
            if not (path := given or corpus.subtitles_of(recording.path)):
                remedy = f"Add transcript=FILE, or put {recording.path.stem}.srt, .vtt, .ass or .txt beside it."
                raise InputError(f"{recording.path} has no text to align. {remedy}")
            subtitles = read_subtitles(path)
            if not any(cue.text for cue in subtitles.cues):
                raise InputError(f"{path} holds no words. Give the recording's subtitles or transcript.")
        except InputError as error:
            faults(error)
        else:
            talks.append(ScriptedTalk({recording: subtitles}))
            inputs.append(path)
    for some in speakers.values():
        texts = {each: Subtitles([Cue(u.written, u.start, u.end) for u in segments[each]]) for each in some}
        talks.append(ScriptedTalk(texts, [utterance for each in some for utterance in segments[each]]))
    return talks, inputs
