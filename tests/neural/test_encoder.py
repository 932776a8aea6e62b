import pytest
import torch

from tedasr.errors import InputError
from tedasr.features.cepstra import Cepstra
from tedasr.features.frames import Frames
from tedasr.neural import encoder
from tests.neural.encoders import tiny_encoder


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2"])
@pytest.mark.parametrize("lengths", [[100], [8000, 480_001, 33_333], [928_000]])
def test_an_encoder_gives_as_many_frames_as_the_front_end(tmp_path, device, kind, lengths):
    samples = Frames.pack([torch.randn(length, 1, device=device) for length in lengths])
    frames = encoder.Encoder(tiny_encoder(kind, tmp_path), None, [1, -1], 0.01)(samples)
    assert frames.offsets.tolist() == Cepstra("mfcc").to(device)(samples).offsets.tolist()
    assert frames.dim == 32
    assert frames.values.isfinite().all()


def test_its_frames_lie_at_their_times_across_windows(tmp_path, monkeypatch):
    step = encoder.Encoder(tiny_encoder("whisper", tmp_path), None, [1], 0.01)
    monkeypatch.setattr(encoder.Pretrained, "hidden_layers", lambda _, samples: [None, samples[None, ::320, None]])
    monkeypatch.setattr(torch.nn.functional, "layer_norm", lambda values, shape: values)
    seconds = torch.arange(70 * 16_000)[:, None] / 16_000
    monkeypatch.setattr(encoder, "LEVEL", seconds.square().mean().sqrt())
    frames = step(Frames.pack(seconds.split([16_080, 69 * 16_000 - 80])))
    centres = torch.cat([0.005 + 0.01 * torch.arange(100), 1.01 + 0.01 * torch.arange(6899)])
    torch.testing.assert_close(frames.values[:-2, 0], centres[:-2], atol=1e-4, rtol=0)


def test_the_volume_does_not_matter(tmp_path):
    step, samples = encoder.Encoder(tiny_encoder("whisper", tmp_path), None, [1], 0.01), torch.randn(16_000, 1)
    loud, quiet = (step(Frames.pack([samples * gain])).values for gain in (1, 1 / 64))
    torch.testing.assert_close(loud, quiet)


def test_other_weights_in_a_folder_are_noticed(tmp_path):
    revision = encoder.Pretrained(tiny_encoder("whisper", tmp_path), None).revision
    with pytest.raises(InputError, match="not the one that the system was trained on"):
        encoder.Pretrained(tiny_encoder("whisper", tmp_path), revision)


def test_a_wrong_layer_or_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="has 2 layers"):
        encoder.Encoder(tiny_encoder("whisper", tmp_path / "model"), None, [3], 0.01)
    with pytest.raises(InputError, match="cannot be loaded"):
        encoder.Encoder(str(tmp_path), None, [1], 0.01)
