"""A saved system, opened to find when the words of a script were said."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tedasr.corpus.types import Recording, Utterance
from tedasr.diarization.segmentation import segment
from tedasr.errors import InputError
from tedasr.g2p.completion import pronounce_missing
from tedasr.g2p.model import G2p
from tedasr.recipes.dictionary import Dictionary, g2p, load_g2p
from tedasr.recipes.listener import TIMING, Hearing, Listener
from tedasr.recipes.progress import track
from tedasr.recipes.recordings import Faults
from tedasr.recipes.run import Run
from tedasr.recipes.saving import damage_named
from tedasr.recipes.sources import SourceFile
from tedasr.recipes.starter import one_system
from tedasr.recipes.system_files import LEXICON
from tedasr.search.selection import EngineName, choose_engine
from tedasr.supervision.paths import Said
from tedasr.text.script import Script
from tedasr.text.subtitles import Subtitles
from tedasr.text.word_list import read_word_list
from tedasr.threads import map_large
from tedasr.transcripts.alignment import Alignment, SpokenWord, TimedToken


class ScriptedTalk(NamedTuple):
    """One recording, or a speaker's several, such as a LibriSpeech chapter's."""

    texts: dict[Recording, Subtitles]
    utterances: list[Utterance] | None = None  # if they are given


@dataclass(frozen=True)
class Timer:
    run: Run
    base: Dictionary
    dictionary: Dictionary  # with the user's words
    listener: Listener

    @classmethod
    def open(cls, run: Run, system: str, words: Path | None, engine: EngineName) -> "Timer":
        saved, chosen = one_system(run, system), choose_engine(engine, run.device)
        with damage_named(Path(system)):
            base = Dictionary.read(SourceFile(saved.paths[LEXICON]))
            listener = Listener.from_files(saved.paths, saved.settings, base.lexicon, TIMING, chosen, run.device)
        return cls(run, base, base.plus(read_word_list(words, base.lexicon.phones)) if words else base, listener)

    @cached_property
    def _g2p(self) -> G2p:
        return load_g2p(g2p(self.run, "g2p", self.base))

    def alignments(self, talks: list[ScriptedTalk], faults: Faults) -> Iterator[Alignment]:
        known = self.dictionary.lexicon.entries
        scripts = [Script.of([cue for text in talk.texts.values() for cue in text.cues], known) for talk in talks]
        missing = self.dictionary.lacks(chain.from_iterable(script.vocabulary for script in scripts))
        guessed = pronounce_missing(missing, self.base.lexicon.entries, self._g2p) if missing else {}
        listener = replace(self.listener, lexicon=self.dictionary.plus(guessed).lexicon)

        def aligned(pair: tuple[ScriptedTalk, Script]) -> list[Alignment]:
            try:
                return list(_align(listener, *pair))
            except InputError as error:
                faults(error)
                return []

        done = map_large(aligned, list(zip(talks, scripts, strict=True)))
        return chain.from_iterable(track(self.run.progress, "aligning", done, len(talks)))


def _align(listener: Listener, talk: ScriptedTalk, script: Script) -> Iterator[Alignment]:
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
