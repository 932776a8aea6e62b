"""What a room and a microphone do to a sound."""

import numpy as np

from tedasr.corpus.audio import SAMPLE_RATE

Generator = np.random.Generator


def filtered(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Convolved with an impulse response, and as long as before."""
    size = 1 << (len(samples) + len(response)).bit_length()
    spectrum = np.fft.rfft(samples.astype(np.float32), size) * np.fft.rfft(response.astype(np.float32), size)
    return np.fft.irfft(spectrum)[: len(samples)]


def coloured(samples: np.ndarray, rng: Generator, decibels: float, highest_hertz: float = SAMPLE_RATE) -> np.ndarray:
    """Through a random equaliser, whose bands stray by about `decibels`. No sound is delayed."""
    hertz = np.fft.rfftfreq(256, 1 / SAMPLE_RATE)
    gains = np.interp(np.log(hertz + 50), np.linspace(np.log(50), np.log(8050), 8), rng.normal(0, decibels, 8))
    response = np.fft.fftshift(np.fft.irfft(10 ** (gains / 20) * (hertz <= highest_hertz))) * np.hanning(256)
    return filtered(np.r_[samples, np.zeros(128, np.float32)], response)[128:]


def reverberated(samples: np.ndarray, rng: Generator, seconds: float, direct_decibels: float) -> np.ndarray:
    """With a tail that falls by 60 dB in `seconds`, and holds `direct_decibels` less energy than the sound itself."""
    taps = np.arange(int(seconds * SAMPLE_RATE))
    response = rng.normal(size=len(taps)) * 10 ** (-3 * taps / len(taps)) * (taps > rng.integers(30, 300))
    response *= 10 ** (-direct_decibels / 20) / np.linalg.norm(response)
    response[0] = 1
    return filtered(samples, response)


def unit_power(samples: np.ndarray) -> np.ndarray:
    return (samples / max(samples.std(), 1e-9)).astype(np.float32)
