"""Recordings with STM files."""

import re
from collections.abc import Iterator
from pathlib import Path

from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.types import GENDERS, Gender, Recording, Utterance
from tedasr.errors import InputError
from tedasr.text.normalisation import spoken_words
from tedasr.text.stm import ALTERNATIVES, CHANNELS, StmLine, read_stm_lines


def read_stm(path: Path, audio: AudioIndex) -> Iterator[Utterance]:
    """The segments that are not marked as ignored. Channels are told apart only where the file uses several."""
    lines = read_stm_lines(path)
    channels: dict[str, set[str]] = {}
    for line in lines:
        channels.setdefault(line.name, set()).add(line.channel)
    for line in lines:
        # A name with spaces cannot stand in an STM file, so the file's own name serves too.
        namesake = audio.find(path.stem, path, line.number) if len(channels) == 1 else None
        recording = audio.find(line.name, path, line.number) or namesake or audio.require(line.name, path, line.number)
        if not line.ignored:
            yield _utterance(path, line, recording, len(channels[line.name]) > 1 and recording.channels > 1)


def _utterance(path: Path, line: StmLine, recording: Recording, one_channel: bool) -> Utterance:
    if line.start >= recording.seconds:
        problem = f"the segment starts at {line.start} s, but {recording.path} ends at {recording.seconds:.2f} s."
        raise InputError.at(path, line.number, f"{problem} Check that the audio is whole.")
    if one_channel and line.channel not in CHANNELS:
        raise InputError.at(path, line.number, f"'{line.channel}' is not a channel. Write 1, 2, A or B.")
    words = tuple(spoken_words(ALTERNATIVES.sub(lambda match: match[1].partition("/")[0].strip("@ "), line.text)))
    end, speaker = min(line.end, recording.seconds), f"{recording.path} {line.speaker}"
    channel = CHANNELS[line.channel] if one_channel else None
    return Utterance(recording, line.start, end, speaker, words, channel, recording.name, _gender(line.labels))


def _gender(labels: str) -> Gender | None:
    """From labels such as `<o,f0,female>` or `<F0_M>`."""
    parts = re.split(r"[<,_>]", labels)
    return next((gender for gender in GENDERS if gender in parts or gender[0] in parts), None)
