"""Corpora with synthesised applause, laughter, coughs, lip smacks and music spliced between their sentences."""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from tedasr.corpus.audio import SAMPLE_RATE, read_samples
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import by_speaker

SHARE = 0.5  # of utterances that an event precedes or follows
Generator = np.random.Generator


def _time(seconds: float) -> np.ndarray:
    return np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _resonating(source: np.ndarray, hertz: np.ndarray, width: float) -> np.ndarray:
    frequencies = np.fft.rfftfreq(len(source), 1 / SAMPLE_RATE)
    return np.fft.irfft(np.fft.rfft(source) * (1 / (1 + ((frequencies - hertz[:, None]) / width) ** 2)).sum(0))


def _applause(rng: Generator) -> np.ndarray:
    t = _time(rng.uniform(1, 3))
    claps = np.convolve(rng.random(len(t)) < 0.004, np.exp(-_time(0.02) * 250), "same")
    return _resonating(claps * rng.normal(size=len(t)), rng.uniform(900, 2500, 2), 900)


def _laughter(rng: Generator) -> np.ndarray:
    t = _time(rng.uniform(0.8, 2))
    voice = (rng.uniform(180, 330) * t * (1 - 0.08 * t)) % 1 - 0.5 + rng.normal(0, 0.1, len(t))
    bursts = np.sin(np.pi * rng.uniform(4, 6) * t) ** 4
    return _resonating(voice * bursts, rng.uniform(0.9, 1.1) * np.array([800, 1300, 2700]), 110)


def _cough(rng: Generator) -> np.ndarray:
    t = _time(rng.uniform(0.5, 1))
    return _resonating(np.exp(-(t % 0.3) * 14) * rng.normal(size=len(t)), rng.uniform([300, 1300], [600, 1900]), 250)


def _smack(rng: Generator) -> np.ndarray:
    t = _time(0.15)
    return _resonating(np.exp(-np.abs(t - 0.05) * 150) * rng.normal(size=len(t)), rng.uniform(1500, 4000, 1), 600)


def _music(rng: Generator) -> np.ndarray:
    t = _time(0.3)
    chords = 110 * 2 ** (rng.integers(0, 30, (rng.integers(4, 10), 3)) / 12)
    partials = np.arange(1, 7)[:, None, None]
    notes = ((np.sin(2 * np.pi * partials * chord[:, None] * t) / partials).sum((0, 1)) for chord in chords)
    return np.concatenate([note * np.exp(-4 * t) for note in notes])


# Each under the mark that TED-LIUM or a subtitle would give it.
EVENTS: dict[str, Callable[[Generator], np.ndarray]] = {
    "(Applause)": _applause,
    "(Laughter)": _laughter,
    "{COUGH}": _cough,
    "{SMACK}": _smack,
    "[Music]": _music,
}


def splice_events(source: Path, folder: Path) -> None:
    """A recording and an STM file for each talk."""
    for talk in by_speaker(read_corpus(source).utterances):
        name = talk[0].talk
        rng, pieces, lines, start = np.random.default_rng(zlib.crc32(name.encode())), [], [], 0
        for utterance, samples in zip(talk, read_samples(talk), strict=True):
            parts = [(samples, " ".join(utterance.words or ()))]
            if rng.random() < SHARE:
                mark = str(rng.choice(list(EVENTS)))
                sound = EVENTS[mark](rng)
                sound = sound / sound.std() + rng.normal(0, 0.02, len(sound))
                parts.insert(rng.integers(2), (sound * samples.std() * rng.uniform(0.3, 1), mark))
            pieces += [part for part, _ in parts]
            end = start + sum(len(part) for part, _ in parts)
            text = " ".join(words for _, words in parts)
            lines.append(f"{name} 1 {name} {start / SAMPLE_RATE:.3f} {end / SAMPLE_RATE:.3f} {text}\n")
            start = end
        soundfile.write(folder / f"{name}.wav", np.concatenate(pieces).clip(-1, 1), SAMPLE_RATE)
        (folder / f"{name}.stm").write_text("".join(lines))
