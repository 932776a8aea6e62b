import numpy as np
import pytest
import torch

from tedasr.adaptation.vtln import train_vtln
from tedasr.features.chain import FeatureOptions, front_end
from tedasr.features.frames import Frames

VOWELS = np.array([[300, 2300, 3000], [700, 1200, 2600], [350, 800, 2400], [550, 1800, 2500]])


def whispered_vowels(scale, device, seed=0, seconds=12):
    """Noise through resonances that lie `scale` times as high as the standard speaker's."""
    rng, hertz = np.random.default_rng(seed), np.fft.rfftfreq(3200, 1 / 16_000)
    shapes = (1 / (1 + ((hertz - scale * VOWELS[..., None]) / (60 * scale)) ** 2)).sum(1)
    pieces = [np.fft.irfft(np.fft.rfft(rng.normal(size=3200)) * shapes[n % 4]) for n in range(5 * seconds)]
    return Frames.pack(
        [torch.from_numpy(np.concatenate([piece / piece.std() / 10 for piece in pieces])).float()[:, None]]
    ).to(device)


@pytest.fixture
def vtln(device):
    return train_vtln(front_end(FeatureOptions()).to(device), [whispered_vowels(1, device, seed) for seed in range(4)])


def test_the_warp_undoes_the_scaling_of_a_voice(vtln, device):
    for scale in (0.88, 1.0, 1.14):
        assert vtln.warp_of(whispered_vowels(scale, device, 9, 40)) == pytest.approx(1 / scale, abs=0.025)
    standard, high = whispered_vowels(1, device, 9), whispered_vowels(1.14, device, 9)
    unwarped, warped = (
        (step(high).values - step(standard).values)[:, :13].abs().mean() for step in (vtln.front_end, vtln)
    )
    assert warped < 0.8 * unwarped


def test_a_second_of_speech_and_digital_silence_are_not_warped(vtln, device):
    for samples in (whispered_vowels(1.14, device, seconds=1), Frames.pack([torch.zeros(99_000, 1, device=device)])):
        assert vtln.warp_of(samples) == 1
        assert vtln(samples).values.isfinite().all()
