"""What `decode` and `align` read, and what they do about a recording that they cannot."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Corpus, Recording
from tedasr.errors import InputError
from tedasr.ranks import Ranks

log = logging.getLogger(__name__)


@dataclass
class Faults:
    """Each is reported when it is met, and the command fails once the other recordings are done."""

    messages: list[str] = field(default_factory=list)
    alone: bool = False  # with one recording there is nothing to go on with

    def __call__(self, error: InputError) -> None:
        if self.alone:
            raise error
        self.messages.append(str(error))
        log.warning("%s", error)


def raise_any(faults: Iterable[Faults], out: Path) -> None:
    """From each rank's."""
    if messages := list(dict.fromkeys(message for each in faults for message in each.messages)):
        count = f"{len(messages)} recording{'s were' if len(messages) > 1 else ' was'} left out"
        raise InputError(f"{count}, and any others are in {out}. The first: {messages[0]}")


def read_audio(audio: Path) -> tuple[Corpus, Faults]:
    faults = Faults()
    corpus = read_corpus(audio, faults if audio.is_dir() else Faults(alone=True))
    if not (count := len(corpus.recordings + corpus.unsegmented) + len(faults.messages)):
        raise InputError(f"{audio} holds no audio. Give a folder with files such as WAV, FLAC, Opus, MP3 or MP4.")
    faults.alone = count == 1 and not faults.messages
    return corpus, faults


def own_part(corpus: Corpus, ranks: Ranks) -> Corpus:
    """Recordings that share a speaker stay together, since they are normalised and adapted together."""
    groups, homes = {each: [each] for each in corpus.recordings + corpus.unsegmented}, dict[str, Recording]()
    for utterance in corpus.utterances:
        kept, joined = groups[homes.setdefault(utterance.speaker, utterance.recording)], groups[utterance.recording]
        if kept is not joined:
            kept += joined
            groups |= dict.fromkeys(joined, kept)
    distinct = sorted({id(g): g for g in groups.values()}.values(), key=lambda g: -sum(each.seconds for each in g))
    own = {each for number in ranks.own(len(distinct)) for each in distinct[number]}
    return replace(
        corpus,
        recordings=[each for each in corpus.recordings if each in own],
        utterances=[each for each in corpus.utterances if each.recording in own],
        unsegmented=[each for each in corpus.unsegmented if each in own],
    )
