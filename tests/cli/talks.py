"""The demo's talks, as an archive would have them."""

import shutil

import numpy as np

from tedasr.corpus.reading import read_corpus
from tedasr.transcripts.cues import as_subtitles


def sentences_of(audio):
    return [u for u in read_corpus(audio.parent).utterances if u.recording.path == audio]


def subtitled(source, folder, edited=0.0, shift=0.0):
    """A copy of each talk, with subtitles in which a share of the words is cut or replaced."""
    rng = np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    for audio in sorted(source.glob("*.opus")):
        shutil.copy(audio, folder)
        cues = []
        for u in sentences_of(audio):
            words = [word if rng.random() >= edited else rng.choice(["", "banana"]) for word in u.words]
            cues.append((" ".join(filter(None, words)).capitalize() + ".", u.start + shift, u.end + shift))
        (folder / f"{audio.stem}.en.vtt").write_text(as_subtitles(cues, ".vtt"))
    return folder
