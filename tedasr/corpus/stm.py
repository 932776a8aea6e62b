"""Recordings with STM files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.segments import gender_in, stretch_of
from tedasr.corpus.types import Recording, Utterance
from tedasr.errors import InputError
from tedasr.text.normalisation import spoken_words
from tedasr.text.stm import ALTERNATIVES, CHANNELS, StmLine, read_stm_lines


def read_stm(path: Path, audio: AudioIndex) -> Iterator[Utterance]:
    """The segments that are not marked as ignored. Channels are told apart only where the file uses several."""
    lines = read_stm_lines(path)
    channels: dict[str, set[str]] = {}
    for line in lines:
        channels.setdefault(line.name, set()).add(line.channel)
    files: dict[str, Path | None] = {}
    for line in lines:
        if line.name not in files:
            # A name with spaces cannot stand in an STM file, so the file's own name serves too.
            namesake = audio.find(path.stem, path, line.number) if len(channels) == 1 else None
            found = audio.find(line.name, path, line.number) or namesake
            files[line.name] = found or audio.require(line.name, path, line.number)
        if (recording := audio.described(files[line.name])) and not line.ignored:
            yield _utterance(path, line, recording, len(channels[line.name]) > 1 and recording.channels > 1)


def _utterance(path: Path, line: StmLine, recording: Recording, one_channel: bool) -> Utterance:
    if one_channel and line.channel not in CHANNELS:
        raise InputError.at(path, line.number, f"'{line.channel}' is not a channel. Write 1, 2, A or B.")
    text = ALTERNATIVES.sub(lambda match: match[1].partition("/")[0].strip("@ "), line.text)
    return replace(
        stretch_of(recording, line.start, line.end, path, line.number),
        speaker=f"{recording.path} {line.speaker}",
        words=tuple(spoken_words(text)),
        written=text,
        channel=CHANNELS[line.channel] if one_channel else None,
        talk=recording.name,
        gender=gender_in(line.labels),
    )


def stm_line(utterance: Utterance) -> str:
    u, words = utterance, " ".join(utterance.words or ())
    return f"{u.recording.field} 1 {u.speaker_name} {u.start:.3f} {u.end:.3f} <o,f0,{u.gender or 'unknown'}> {words}\n"
