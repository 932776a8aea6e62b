import numpy as np
import pytest

from tedasr.augmentation.channel import coloured, filtered, reverberated
from tedasr.augmentation.corruption import Backgrounds, Setting

CLICK = np.eye(1, 16_000, 1000)[0]


def test_filtering_is_convolution():
    samples, response = np.random.default_rng(0).normal(size=(2, 300))
    np.testing.assert_allclose(filtered(samples, response), np.convolve(samples, response)[:300], atol=1e-4)


def test_a_flat_equaliser_changes_nothing_and_a_room_has_the_energy_asked_for():
    rng = np.random.default_rng(0)
    np.testing.assert_allclose(coloured(CLICK, rng, 0), CLICK, atol=1e-3)
    assert np.square(reverberated(CLICK, rng, 0.5, 10)[1001:]).sum() == pytest.approx(0.1, rel=1e-3)


def test_corrupted_speech_keeps_its_times():
    backgrounds, rng = Backgrounds.synthesised(4), np.random.default_rng(0)
    for seed in range(20):
        corrupted = Setting(seed).corrupt(CLICK, backgrounds, rng)
        assert (len(corrupted), np.abs(corrupted).argmax()) == (len(CLICK), 1000)
