"""The stages that find the speech in subtitled talks, and check their subtitles against it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tedasr.corpus.types import Utterance
from tedasr.diarization.segmentation import segment
from tedasr.recipes.cache import Artifact, Files, paths_of
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.listener import CHECKING, TIMING, Listener
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.sources import Audio, Subtitled
from tedasr.recipes.system import Settings
from tedasr.search.selection import EngineName, choose_engine
from tedasr.supervision.filters import Checked, Word, checked
from tedasr.supervision.paths import Said
from tedasr.text.script import Script
from tedasr.threads import map_large


@dataclass(frozen=True)
class Labeller:
    """A system without its graph."""

    files: Files
    settings: Settings
    dictionary: Dictionary
    engine: EngineName


@stage("train", version=2, spread=True)
def found_speech(run: Run, folder: Path, audio: Audio) -> None:
    def find(number: int) -> None:
        utterances = segment(audio.utterances[number].recording, run.device, wary=False)
        _save(folder, number, [(each.start, each.end, each.speaker_name, each.gender) for each in utterances])

    _for_own(run, find, len(audio.utterances))


@stage("train", version=2, spread=True)
def checked_talks(
    run: Run, folder: Path, talks: list[Subtitled], speech: Artifact, labeller: Labeller, by_alignment: bool
) -> None:
    lexicon, engine = labeller.dictionary.lexicon, choose_engine(labeller.engine, run.device)
    manner = TIMING if by_alignment else CHECKING
    listener = Listener.from_files(paths_of(labeller.files), labeller.settings, lexicon, manner, engine, run.device)

    def check(number: int) -> None:
        script = Script.of(talks[number].cues, lexicon.entries)
        utterances = _utterances(talks[number], speech, number)
        hearing = listener.hear(utterances, script)
        found = [said for each in listener.find(hearing, script) for said in each.words] if by_alignment else []
        heard = [Checked(utterance, []) for utterance in utterances]
        for said, matches in _with_the_rest(found, hearing.heard):
            start, end = hearing.seconds(said)
            heard[hearing.home(said)].words.append(Word(said.word, start, end, matches))
        _save(folder, number, [each[1:] for each in (heard if by_alignment else checked(heard, script.words))])

    _for_own(run, check, len(talks))


def _for_own(run: Run, work: Callable[[int], None], talks: int) -> None:
    own = run.ranks.own(talks)
    list(track(run.progress, run.stage_name, map_large(work, own), len(own)))


def checks_of(talks: list[Subtitled], speech: Artifact, checks: Artifact) -> Iterator[list[Checked]]:
    for number, talk in enumerate(talks):
        pairs = zip(_utterances(talk, speech, number), _load(checks.folder, number), strict=True)
        yield [Checked(utterance, list(map(Word._make, words)), written) for utterance, (words, written) in pairs]


def _with_the_rest(found: list[Said], heard: list[Said]) -> list[tuple[Said, bool]]:
    """The words that were found, and those that were heard where none was."""
    edges = np.array([(said.start, said.end) for said in found]).flatten()
    rest = [said for said in heard if np.searchsorted(edges, (said.start + said.end) / 2) % 2 == 0]
    return sorted([*((said, True) for said in found), *((said, False) for said in rest)], key=lambda e: e[0].start)


def _utterances(talk: Subtitled, speech: Artifact, number: int) -> list[Utterance]:
    return [
        replace(talk.whole, start=start, end=end, speaker=f"{talk.recording.path} {speaker}", gender=gender)
        for start, end, speaker, gender in _load(speech.folder, number)
    ]


def _save(folder: Path, number: int, items: list) -> None:
    (folder / f"{number}.json").write_text(json.dumps(items))


def _load(folder: Path, number: int) -> list:
    return list(json.loads((folder / f"{number}.json").read_text()))
