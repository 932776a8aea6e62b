"""LibriSpeech's layout: a file an utterance, and a `.trans.txt` listing for each chapter."""

from collections.abc import Iterator
from pathlib import Path

from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.types import GENDERS, Gender, Utterance
from tedasr.text.files import numbered_lines, read_lines
from tedasr.text.normalisation import spoken_words


def read_listing(path: Path, audio: AudioIndex, genders: dict[str, Gender]) -> Iterator[Utterance]:
    talk = path.name[: -len(".trans.txt")]
    gender = genders.get(talk.partition("-")[0])
    for number, line in numbered_lines(path):
        if (fields := line.split(maxsplit=1)) and (
            recording := audio.described(audio.require(fields[0], path, number))
        ):
            text, speaker = "".join(fields[1:]), f"{path} {talk}"
            yield Utterance(
                recording, 0.0, recording.seconds, speaker, tuple(spoken_words(text)), None, talk, gender, text
            )


def read_genders(root: Path) -> dict[str, Gender]:
    """By reader, from the SPEAKERS.TXT that a release keeps beside its sets."""
    for table in (folder / "SPEAKERS.TXT" for folder in (root, root.resolve().parent, root / "LibriSpeech")):
        if table.is_file():
            rows = ([field.strip() for field in line.split("|")] for line in read_lines(table))
            return {row[0]: gender for row in rows for gender in GENDERS if row[1:2] == [gender[0].upper()]}
    return {}
