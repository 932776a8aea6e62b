"""Copies of a corpus in which each talk is faster or slower, or in another setting."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import soxr

from tedasr.augmentation.corruption import Backgrounds, Setting
from tedasr.corpus.audio import SAMPLE_RATE

SPEED_RANGE = 0.12
CLIPS_AN_HOUR, MOST_CLIPS = 40, 400


@dataclass
class AugmentationOptions:
    """Volume is not perturbed, because the features do not depend on it."""

    speed_copies: int = 2
    noisy_copies: int = 0  # with music, noise, reverberation and other microphones, and at other speeds too


@dataclass(frozen=True)
class Perturbation:
    seed: int
    clips: int  # of background sound; with none, only the speed changes

    def change(self) -> Callable[[str, list[np.ndarray]], list[np.ndarray]]:
        """For a talk's samples. Its name decides what is done to it; copies take turns to be slower and faster."""
        backgrounds = Backgrounds.synthesised(self.clips, first_seed=MOST_CLIPS * self.seed)

        def changed(name: str, utterances: list[np.ndarray]) -> list[np.ndarray]:
            rng = np.random.default_rng([self.seed, zlib.crc32(name.encode(errors="replace"))])
            stretch = 1 + (-1) ** self.seed * SPEED_RANGE * rng.uniform(0 if self.clips else 0.4, 1)
            setting = Setting(int(rng.integers(2**32)))
            resampled = (
                soxr.resample(each, SAMPLE_RATE, round(SAMPLE_RATE * stretch, -2), "MQ") for each in utterances
            )
            return [setting.corrupt(each, backgrounds, rng) if self.clips else each for each in resampled]

        return changed


def perturbations(options: AugmentationOptions, hours: float) -> list[Perturbation]:
    clips = min(int(CLIPS_AN_HOUR * hours) + 8, MOST_CLIPS)
    noisy = [Perturbation(100 + number, clips) for number in range(options.noisy_copies)]
    return [Perturbation(number, 0) for number in range(options.speed_copies)] + noisy
