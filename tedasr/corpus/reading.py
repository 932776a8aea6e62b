"""A corpus is recognised by what its folder holds."""

import logging
from pathlib import Path

from tedasr.corpus.audio import UNREADABLE_SUFFIXES
from tedasr.corpus.folder import AudioIndex, walk
from tedasr.corpus.librispeech import read_genders, read_listing
from tedasr.corpus.stm import read_stm
from tedasr.corpus.types import Corpus, Utterance
from tedasr.errors import InputError

log = logging.getLogger(__name__)


def read_corpus(path: Path) -> Corpus:
    """Everything below a folder, or one audio file alone. The header of each transcribed recording is checked."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return Corpus([], [], [path])
    files = list(walk(path))
    audio, genders = AudioIndex(path, files), read_genders(path)
    for file in files:
        if file.suffix.lower() in UNREADABLE_SUFFIXES:
            log.warning("%s is left out, because its format cannot be read. Save its audio as WAV or FLAC.", file)
    utterances: list[Utterance] = []
    for file in files:
        if file.name.lower().endswith(".trans.txt"):
            utterances += read_listing(file, audio, genders)
        elif file.suffix.lower() == ".stm":
            utterances += read_stm(file, audio)
    # A folder may hold one transcript twice, as its own file and within a file for the whole set.
    utterances = list(dict.fromkeys(utterances))
    return Corpus(list(audio.found.values()), utterances, [file for file in audio.files if file not in audio.found])
