"""Speech as it comes from a lecture hall or a video: in a room, through some microphone, over music or noise."""

from dataclasses import dataclass

import numpy as np

from tedasr.augmentation.channel import Generator, coloured, reverberated
from tedasr.augmentation.sounds import applause, music, noise
from tedasr.threads import thread_map

CLIP_SECONDS = 10
KINDS = (music, noise, music, music, noise, music, noise, applause)
REVERBERANT, NARROW, NOISY = 0.4, 0.1, 0.8  # how often


@dataclass(frozen=True)
class Backgrounds:
    """Synthesis is slow, so a stock of clips is drawn on again and again."""

    clips: list[np.ndarray]

    @classmethod
    def synthesised(cls, count: int, first_seed: int = 0) -> "Backgrounds":
        def clip(seed: int) -> np.ndarray:
            return KINDS[seed % len(KINDS)](np.random.default_rng(seed), CLIP_SECONDS)

        return cls(list(thread_map(clip, range(first_seed, first_seed + count))))

    def draw(self, rng: Generator, length: int) -> np.ndarray:
        clip = self.clips[rng.integers(len(self.clips))]
        return np.resize(np.roll(clip, rng.integers(len(clip))), length)


@dataclass(frozen=True)
class Setting:
    """One room and microphone, as all the utterances of a talk share them."""

    seed: int
    lowest_snr: float = 5.0  # decibels
    highest_snr: float = 25.0

    def corrupt(self, speech: np.ndarray, backgrounds: Backgrounds, rng: Generator) -> np.ndarray:
        """As long as before, and in time with it, so that its alignment still holds."""
        room = np.random.default_rng(self.seed)
        if room.random() < REVERBERANT:
            speech = reverberated(speech, room, room.uniform(0.15, 0.8), room.uniform(0, 15))
        speech = coloured(speech, room, 4, room.uniform(3400, 6000) if room.random() < NARROW else np.inf)
        if room.random() < NOISY:
            snr = room.uniform(self.lowest_snr, self.highest_snr) + rng.normal(0, 2)
            speech = speech + backgrounds.draw(rng, len(speech)) * speech.std() * 10 ** (-snr / 20)
        return speech.astype(np.float32)
