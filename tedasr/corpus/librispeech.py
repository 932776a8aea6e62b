"""LibriSpeech's layout: a file an utterance, and a `.trans.txt` listing for each chapter."""

from collections.abc import Iterator
from pathlib import Path

from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.types import Utterance
from tedasr.text.files import read_lines
from tedasr.text.words import spoken_words


def read_listing(path: Path, audio: AudioIndex) -> Iterator[Utterance]:
    for number, line in enumerate(read_lines(path), 1):
        if fields := line.split(maxsplit=1):
            recording = audio.require(fields[0], path, number)
            yield Utterance(recording, 0.0, recording.seconds, str(path), tuple(spoken_words("".join(fields[1:]))))
