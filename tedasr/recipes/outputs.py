"""What `decode` and `align` read, where they may write, and what they do about a recording that they cannot read."""

import logging
from collections.abc import Iterable, Sequence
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


def check_outputs(
    recordings: Sequence[Recording], suffixes: Iterable[str], out: Path, inputs: Iterable[Path], reserved: str = ""
) -> None:
    """No output may land on another, on an input, or on a file that lies with the audio, such as its subtitles."""
    owners = {Path(reserved).stem: out / reserved} if reserved else {}
    for recording in recordings:
        if (other := owners.setdefault(recording.name.casefold(), recording.path)) != recording.path:
            raise InputError(f"{recording.path} and {other} would be written under one name. Rename the first.")
    folders = {
        _identity(path.parent) for recording in recordings for path in (recording.path, recording.path.resolve())
    }
    beside = (
        path for folder in {each.path.parent for each in recordings} for path in folder.iterdir() if path.is_symlink()
    )
    kept = {_identity(path) for path in (*inputs, *beside) if path.exists()}
    names = [f"{recording.name}{suffix}" for suffix in suffixes for recording in recordings]
    for path in (path for name in names if (path := out / name).exists()):
        if _identity(path) in kept:
            raise InputError(f"{path} is an input, and will not be overwritten. Choose another out.")
        if {_identity(path.parent), _identity(path.resolve().parent)} & folders:
            raise InputError(f"{path} lies with the audio, and will not be overwritten. Choose another out.")


def _identity(path: Path) -> tuple[int, int]:
    """The same through links, and on disks that ignore case."""
    status = path.stat()
    return status.st_dev, status.st_ino
