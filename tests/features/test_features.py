from pathlib import Path

import numpy as np
import pytest
import torch
import torchaudio

from tedasr.corpus.types import Recording, Utterance, by_speaker, hours
from tedasr.features.cepstra import HIGHEST_HERTZ, Cepstra
from tedasr.features.chain import Append, CepstrumKind, FeatureOptions, front_end
from tedasr.features.deltas import Deltas
from tedasr.features.frames import Frames
from tedasr.features.normalisation import Normalise
from tedasr.features.plp import all_pole_cepstrum, levinson_durbin
from tedasr.features.shards import in_parts_of, open_shards, write_shard


def coloured_noise(samples):
    """Noise whose loudness and tilt keep changing."""
    white, time = 0.05 * torch.randn(samples + 1), torch.arange(samples) / 16_000
    return ((white[1:] + 0.8 * torch.sin(9 * time) * white[:-1]) * (1.2 + torch.cos(20 * time)))[:, None]


def test_mfccs_match_kaldis_definition(device):
    samples = coloured_noise(16_000)
    ours = Cepstra("mfcc").to(device)(Frames.pack([samples]).to(device)).values.cpu()
    kaldi = torchaudio.compliance.kaldi.mfcc(samples.T, high_freq=HIGHEST_HERTZ, snip_edges=False, cepstral_lifter=0)
    assert ours.shape == kaldi.shape == (100, 13)
    # Kaldi pre-emphasises before its window, and we do after it.
    assert (ours - kaldi)[2:-2].square().mean().sqrt() < 0.04


def test_linear_prediction_recovers_an_all_pole_spectrum(device):
    predictor = torch.tensor([1.2, -0.8, 0.2], dtype=torch.float64, device=device)
    spectrum = 2 / torch.fft.rfft(torch.cat([predictor[:1] ** 0, -predictor]), 4096).abs().square()
    found, error = levinson_durbin(torch.fft.irfft(spectrum)[:4, None])
    torch.testing.assert_close(found[:, 0], predictor)
    torch.testing.assert_close(all_pole_cepstrum(found, error, 9)[:, 0], torch.fft.irfft(spectrum.log())[:9])


def test_plp_follows_the_cube_root_of_the_power(device):
    samples = coloured_noise(4000)
    quiet, loud = Cepstra("plp").to(device)(Frames.pack([samples, 8 * samples]).to(device))
    torch.testing.assert_close(loud[:, 0] - quiet[:, 0], torch.full((25,), np.log(4), device=device), atol=1e-3, rtol=0)
    torch.testing.assert_close(loud[:, 1:], quiet[:, 1:], atol=1e-3, rtol=0)


@pytest.mark.parametrize("kind", ["mfcc", "plp"])
def test_an_utterance_does_not_depend_on_its_neighbours(device, kind):
    steps = torch.nn.Sequential(Cepstra(kind), Deltas(2)).to(device)
    utterances = [coloured_noise(samples).to(device) for samples in (5000, 30, 200_000, 999)]
    together = steps(Frames.pack(utterances))
    assert list(together.lengths) == [31, 2, 1250, 6]
    for frames, alone in zip(together, utterances, strict=True):
        torch.testing.assert_close(frames, steps(Frames.pack([alone])).values, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("kind", CepstrumKind)
def test_digital_silence_gives_finite_features(device, kind):
    features = front_end(FeatureOptions(kind)).to(device)(Frames.pack([torch.zeros(8000, 1, device=device)]))
    assert features.values.shape == (50, 39)
    assert features.values.abs().max() < 1


@pytest.mark.parametrize(("options", "dim"), [({"deltas": 3}, 52), ({"static_energy": False}, 38)])
def test_the_papers_front_ends_have_their_sizes(options, dim):
    assert front_end(FeatureOptions(**options))(Frames.pack([coloured_noise(4000)])).dim == dim


def test_the_frame_shift_is_a_parameter():
    assert len(Cepstra("mfcc", frame_shift=0.03)(Frames.pack([coloured_noise(48_000)])).values) == 100


def test_deltas_of_a_cubic_are_its_derivatives(device):
    t = torch.arange(20.0, device=device)
    values = Deltas(3).to(device)(Frames.pack([torch.stack([t**2, t**3], dim=1)])).values[6:-6]
    torch.testing.assert_close(
        values[:, 0::2], torch.stack([t**2, 2 * t, 2 + 0 * t, 0 * t], dim=1)[6:-6], atol=1e-3, rtol=0
    )
    torch.testing.assert_close(values[:, 7], 6 + 0 * t[6:-6], atol=1e-3, rtol=0)


def test_each_talk_is_normalised_as_a_whole_and_appended(device):
    frames = Frames.pack(
        [torch.tensor([[v], [v]], device=device) for v in (1.0, 3.0, 10.0, 50.0)], np.array([0, 0, 1, 1])
    )
    assert Append(Normalise())(frames).values[::2].tolist() == [[1, -1], [3, 1], [10, -1], [50, 1]]


def test_shards_hold_whole_talks_and_come_back_from_disk(tmp_path):
    recording = Recording(Path("a.wav"), "a", 1e6, 1)
    utterances = [Utterance(recording, 0, 600, f"speaker {number % 10}") for number in range(30)]
    plan = in_parts_of(by_speaker(utterances), 2)
    assert [sum(map(hours, talks)) for talks in plan] == [1.5, 2, 1.5]
    shard = Frames.join([Frames.pack([torch.randn(3, 2), torch.randn(1, 2)]), Frames.pack([torch.randn(2, 2)])])
    write_shard(shard, tmp_path, 0)
    (loaded,) = open_shards(tmp_path)
    assert (list(loaded.offsets), list(loaded.speakers)) == ([0, 3, 4, 6], [0, 0, 1])
    assert torch.equal(loaded.values, shard.values)
