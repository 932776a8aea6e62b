"""A corpus is recognised by what its folder holds."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.kaldi import RECORDINGS, read_data_directory
from tedasr.corpus.librispeech import read_genders, read_listing
from tedasr.corpus.manifests import manifest_kind, read_manifest
from tedasr.corpus.stm import read_stm
from tedasr.corpus.subtitled import SubtitleIndex
from tedasr.corpus.types import Corpus, Recording, Utterance
from tedasr.errors import InputError, OnFault, refuse
from tedasr.text.folders import walk


def read_corpus(path: Path, on_fault: OnFault = refuse, on_spare_fault: OnFault | None = None) -> Corpus:
    """Everything below a folder, a manifest, or one recording.

    An unreadable recording is handed to `on_fault`, or if no text goes with it to `on_spare_fault`.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    root, files = (path, list(walk(path))) if path.is_dir() else (path.parent, [path])
    audio, genders = AudioIndex(root, files, on_fault), read_genders(root)
    utterances: list[Utterance] = []
    for file in files:
        if file.name.lower().endswith(".trans.txt") and path.is_dir():
            utterances += read_listing(file, audio, genders)
        elif file.suffix.lower() == ".stm" and path.is_dir():
            utterances += read_stm(file, audio)
        elif file.name == RECORDINGS:
            utterances += [] if _is_split(file.parent, root) else read_data_directory(file.parent, audio)
        elif manifest_kind(file):
            utterances += read_manifest(file, audio)
        elif file == path:
            audio.files = [path]  # whatever its extension

    transcribed = [recording for recording in audio.found.values() if recording]
    used = set(audio.found)
    subtitles = SubtitleIndex(files.copy if path.is_dir() else root.iterdir, audio.files)
    rest = (file for file in dict.fromkeys(audio.files) if file not in used)
    faults = {file: on_spare_fault if on_spare_fault and file not in subtitles else None for file in rest}
    whole = [found for file, own in faults.items() if (found := audio.described(file, own))]
    named = _named(transcribed + whole, root)
    # A folder may describe one utterance twice, as in its own STM file and in a listing of the whole set.
    unique: dict[object, Utterance] = {}
    for u in utterances:
        unique.setdefault((u.recording, u.start, u.end, u.channel, u.words), replace(u, recording=named[u.recording]))
    utterances = list(unique.values())
    return Corpus([named[each] for each in transcribed], utterances, [named[each] for each in whole], subtitles.beside)


def _is_split(folder: Path, root: Path) -> bool:
    """Kaldi keeps copies of a directory's parts within it, for parallel jobs."""
    return any(re.fullmatch(r"split\d+(utt)?", part) for part in folder.relative_to(root).parts)


def _named(recordings: list[Recording], root: Path) -> dict[Recording, Recording]:
    """Those that a listing keeps elsewhere are named by their paths below the folder that holds them all."""
    paths = {each: Path(os.path.normpath(each.path.absolute())) for each in recordings if not each.name}
    common = os.path.commonpath([path.parent for path in paths.values()] or [root])
    names = {each: path.relative_to(common).with_suffix("").as_posix() for each, path in paths.items()}
    return {each: replace(each, name=names.get(each, each.name)) for each in recordings}
