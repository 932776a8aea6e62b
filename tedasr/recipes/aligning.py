"""Timing transcripts and subtitles with a saved system."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from omegaconf import MISSING

from tedasr.corpus.types import Corpus, Recording, Utterance
from tedasr.diarization.segmentation import segment
from tedasr.errors import InputError
from tedasr.recipes.cache import cache_folder
from tedasr.recipes.dictionary import Dictionary, completed
from tedasr.recipes.listener import TIMING, Hearing, Listener
from tedasr.recipes.outputs import Faults, check_outputs, read_audio
from tedasr.recipes.progress import Progress, silent, track
from tedasr.recipes.run import Run
from tedasr.recipes.saving import damage_named
from tedasr.recipes.settings import TrainerConfig
from tedasr.recipes.sources import SourceFile
from tedasr.recipes.starter import STARTER, one_system
from tedasr.recipes.system_files import LEXICON
from tedasr.recipes.tracking import LoggerConfig, Tracker
from tedasr.search.selection import EngineName, choose_engine
from tedasr.supervision.paths import Said
from tedasr.text.script import Script
from tedasr.text.subtitles import Cue, Subtitles, read_subtitles
from tedasr.text.word_list import read_word_list
from tedasr.threads import map_large
from tedasr.transcripts.alignment import Alignment, SpokenWord, TimedToken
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


class _Talk(NamedTuple):
    """One recording, or a speaker's several, such as a LibriSpeech chapter's."""

    texts: dict[Recording, Subtitles]
    utterances: list[Utterance] | None = None  # if they are given


def align(config: AlignConfig, progress: Progress = silent) -> dict[str, Tally]:
    """Writes each recording's files as soon as it is done."""
    device, out = config.trainer.device(), Path(config.out).expanduser()
    run = Run(cache_folder(config.cache), device, progress, Tracker(LoggerConfig()))
    corpus, faults = read_audio(Path(config.audio).expanduser())
    given, listed = (Path(name).expanduser() if name else None for name in (config.transcript, config.words))
    talks, inputs = _talks(corpus, given, faults)
    suffixes = {*SUFFIXES, *(text.suffix for talk in talks for text in talk.texts.values() if text.suffix)}
    check_outputs([each for talk in talks for each in talk.texts], suffixes, out, [*inputs, *filter(None, [listed])])

    saved = one_system(run, config.system)
    base = Dictionary.read(SourceFile(saved.paths[LEXICON]))
    dictionary = base.plus(read_word_list(listed, base.lexicon.phones) if listed else {})
    scripts = [
        Script.of([c for text in t.texts.values() for c in text.cues], dictionary.lexicon.entries) for t in talks
    ]
    dictionary = completed(run, "pronunciations", dictionary, chain(*(each.vocabulary for each in scripts)), base)
    with damage_named(Path(config.system)):
        engine = choose_engine(config.search.engine, device)
        listener = Listener.from_files(saved.paths, saved.settings, dictionary.lexicon, TIMING, engine, device)

    def aligned(pair: tuple[_Talk, Script]) -> list[Alignment]:
        try:
            return list(_align(listener, *pair))
        except InputError as error:
            faults(error)
            return []

    tallies = {}
    done = track(progress, "aligning", map_large(aligned, list(zip(talks, scripts, strict=True))), len(talks))
    for alignment in chain.from_iterable(done):
        write_files(alignment_files(alignment), name := alignment.recording.name, out)
        tallies[name] = tally = Tally(len(alignment.found), sum(t.is_spoken or bool(t.words) for t in alignment.tokens))
        if tally.found < LEAST_FOUND * tally.spoken:
            log.warning("%s: only %d of %d words were found. Check that the text is this recording's.", name, *tally)
    faults.raise_any(out)
    return tallies


def _talks(corpus: Corpus, given: Path | None, faults: Faults) -> tuple[list[_Talk], list[Path]]:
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
            talks.append(_Talk({recording: subtitles}))
            inputs.append(path)
    for some in speakers.values():
        texts = {each: Subtitles([Cue(u.written, u.start, u.end) for u in segments[each]]) for each in some}
        talks.append(_Talk(texts, [utterance for each in some for utterance in segments[each]]))
    return talks, inputs


def _align(listener: Listener, talk: _Talk, script: Script) -> Iterator[Alignment]:
    speech = talk.utterances or segment(next(iter(talk.texts)), listener.acoustics.device, wary=False)
    hearing = listener.hear(speech, script)
    found = dict(listener.find(hearing, script))
    homes = [(recording, number) for recording, text in talk.texts.items() for number in range(len(text.cues))]
    tokens = defaultdict(list)
    for number, (text, cue, readings) in enumerate(script.tokens):
        (recording, cue), words = homes[cue], found.get(number, [])
        utterances = [hearing.utterances[hearing.home(said)] for said in words]
        timed = [_timed(listener, hearing, said) for said in words if all(u.recording == recording for u in utterances)]
        channel = utterances[0].channel or 0 if utterances else 0
        tokens[recording].append(TimedToken(text, cue, timed, bool(readings[0]), channel))
    return (Alignment(recording, text, tokens[recording]) for recording, text in talk.texts.items())


def _timed(listener: Listener, hearing: Hearing, said: Said) -> SpokenWord:
    phones = said.phones(listener.hmm.tree)
    edges = hearing.seconds(said, [said.start, *(end for _, _, end in phones)])
    names = (listener.lexicon.phones[phone] for phone, _, _ in phones)
    return SpokenWord(said.word, edges[0], edges[-1], list(zip(names, edges, edges[1:], strict=False)))
