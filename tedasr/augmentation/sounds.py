"""Random music, noise and applause, each of unit power. They need no corpus, and so no licence."""

import numpy as np

from tedasr.augmentation.channel import Generator, coloured, filtered, reverberated, unit_power
from tedasr.corpus.audio import SAMPLE_RATE

SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 7, 10), tuple(range(12)))
TABLE = 2048  # samples in one period of an instrument


def music(rng: Generator, seconds: float) -> np.ndarray:
    t, beat = _time(seconds), 60 / rng.uniform(50, 170)
    scale = np.array(SCALES[rng.integers(len(SCALES))]) + rng.uniform(0, 12)
    parts = [_instrument(rng, t, beat, scale) for _ in range(rng.integers(1, 5))]
    parts += [_drum(rng, t, beat) for _ in range(rng.choice([0, 0, 1, 2, 3]))]
    mix = unit_power(np.sum([unit_power(part) * 10 ** rng.uniform(-0.6, 0) for part in parts], axis=0))
    if rng.random() < 0.2:
        mix = np.tanh(mix * rng.uniform(0.5, 4))
    return unit_power(reverberated(coloured(mix, rng, 5), rng, rng.uniform(0.2, 2.5), rng.uniform(-5, 25)))


def noise(rng: Generator, seconds: float) -> np.ndarray:
    """A hiss or rumble that is steady or swells, at times with a hum, whistles or knocks."""
    t = _time(seconds)
    swell = 10 ** (rng.choice([0, 0, 0.2, 0.6]) * _wander(rng, t, 10 ** rng.uniform(-0.5, 1.2)))
    hiss = filtered(rng.normal(size=len(t)), rng.choice([0, 0.9, 0.99]) ** np.arange(400))
    sound = unit_power(coloured(hiss, rng, rng.uniform(0, 14)) * swell)
    if rng.random() < 0.3:
        hum = _tone(rng, np.full(len(t), rng.choice([50, 60, 10 ** rng.uniform(1.7, 3.5)])))
        sound += unit_power(hum) * 10 ** rng.uniform(-1, 2)
    if rng.random() < 0.2:
        hertz = 10 ** (rng.uniform(2.4, 3.4) + 0.1 * _wander(rng, t, rng.uniform(0.3, 10)).clip(-2, 2))
        sound += unit_power(_tone(rng, hertz) * (_wander(rng, t, rng.uniform(0.3, 6)) > 0)) * 10 ** rng.uniform(0, 2)
    if rng.random() < 0.4:
        sound += _bursts(rng, t, rng.uniform(0.5, 8), 10 ** rng.uniform(-2.5, -0.7)) * 10 ** rng.uniform(0, 1.5)
    return unit_power(sound)


def applause(rng: Generator, seconds: float) -> np.ndarray:
    t = _time(seconds)
    hands = [_bursts(rng, t, 10 ** rng.uniform(0.5, 2.3), rng.uniform(0.002, 0.008)) for _ in range(3)]
    return unit_power(reverberated(np.sum(hands, axis=0), rng, rng.uniform(0.3, 1.5), rng.uniform(-5, 10)))


def _time(seconds: float) -> np.ndarray:
    return np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _wander(rng: Generator, t: np.ndarray, hertz: float) -> np.ndarray:
    points = int(t[-1] * hertz) + 2
    return np.interp(t * hertz, np.arange(points), rng.normal(size=points))


def _tone(rng: Generator, hertz: np.ndarray) -> np.ndarray:
    """A random timbre, with as many harmonics as fit below the Nyquist frequency."""
    harmonics = np.arange(1, np.clip(int(SAMPLE_RATE / 2 / hertz.max()), 1, 80) + 1)
    levels = harmonics ** -rng.uniform(0.3, 3) * 10 ** rng.normal(0, rng.uniform(0, 0.5), len(harmonics))
    period = np.fft.irfft(np.r_[0, levels * np.exp(2j * np.pi * rng.random(len(levels)))], TABLE)
    return period[(hertz.cumsum() * (TABLE / SAMPLE_RATE)).astype(int) % TABLE]


def _instrument(rng: Generator, t: np.ndarray, beat: float, scale: np.ndarray) -> np.ndarray:
    lengths = beat * rng.choice([0.25, 0.5, 1, 2, 4]) * rng.choice([0.5, 1, 1, 1, 2], int(8 * t[-1] / beat) + 1)
    notes = np.searchsorted(lengths.cumsum(), t, "right")
    age, length = t - (lengths.cumsum() - lengths)[notes], lengths[notes]
    envelope = (age / 10 ** rng.uniform(-2.7, -0.6)).clip(max=1) * np.exp(-age * rng.choice([0, 1, 3, 8, 20]))
    envelope *= ((length * rng.uniform(0.6, 1) - age) / 0.02).clip(0, 1)
    envelope *= (rng.uniform(0.4, 1, len(lengths)) * (rng.random(len(lengths)) < rng.uniform(0.6, 1.3)))[notes]
    degrees = rng.integers(-3, 4, len(lengths)).cumsum() % (2 * len(scale))
    vibrato = rng.choice([0, 0, 0.15, 0.5]) * np.sin(2 * np.pi * rng.uniform(4, 7) * t)
    root, glide, voices = 40 * 2.0 ** rng.integers(0, 4), rng.choice([1e-6, 1e-6, 1e-6, 0.06]), []
    for interval in (0, 2, 4)[: rng.choice([1, 1, 3])]:
        octaves, steps = np.divmod(degrees + interval, len(scale))
        pitches = 12 * octaves + scale[steps]
        pitch = pitches[notes] + (np.roll(pitches, 1) - pitches)[notes] * (1 - age / glide).clip(0) + vibrato
        for detuning in (1, rng.choice([1.006, 2.76]))[: rng.integers(1, 3)]:  # a chorus, or a bell
            voices.append(_tone(rng, (root * detuning * 2 ** (pitch / 12)).clip(max=7000)))
    return np.sum(voices, axis=0) * envelope


def _drum(rng: Generator, t: np.ndarray, beat: float) -> np.ndarray:
    step = int(beat * rng.choice([0.25, 0.5, 1]) * SAMPLE_RATE)
    strokes, age = np.zeros(len(t)), _time(0.5)
    strokes[::step] = np.resize(np.r_[1, rng.random(7) * (rng.random(7) < 0.6)], len(strokes[::step]))
    skin = np.sin(2 * np.pi * np.cumsum(rng.uniform(40, 250) * (1 + np.exp(-30 * age))) / SAMPLE_RATE)
    rattle = unit_power(coloured(rng.normal(size=len(age)), rng, 12))
    return filtered(strokes, (skin * rng.integers(2) + rattle * rng.random()) * np.exp(-age * rng.uniform(8, 70)))


def _bursts(rng: Generator, t: np.ndarray, hertz: float, seconds: float) -> np.ndarray:
    onsets = (rng.random(len(t)) < hertz / SAMPLE_RATE) * rng.exponential(size=len(t))
    envelope = filtered(onsets, np.exp(-_time(6 * seconds) / seconds))
    return unit_power(coloured(envelope * rng.normal(size=len(t)), rng, 9))
