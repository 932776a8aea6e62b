"""The hidden layers of a pretrained speech model, as a step of a feature chain."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from tedasr.corpus.audio import SAMPLE_RATE
from tedasr.errors import InputError, first_line
from tedasr.features.affine import Affine
from tedasr.features.cepstra import frame_counts
from tedasr.features.frames import Frames
from tedasr.neural.precision import fastest_dtype

WINDOW, MARGIN = 30 * SAMPLE_RATE, SAMPLE_RATE  # Whisper takes 30 s; what lies this near a window's end is not used
WHISPER_HOP = 320
LEVEL = 0.06  # each talk is brought to this RMS, because Whisper hears the volume


class Encoder(nn.Module):
    """From a talk's samples to frames that lie where the front end's do. The model's own weights are not saved.

    `layers` count from 1, or back from -1. A `reduction` is applied before the frames are interpolated.
    """

    def __init__(
        self,
        name: str,
        revision: str | None,
        layers: Sequence[int],
        frame_shift: float,
        reduction: Affine | None = None,
    ) -> None:
        super().__init__()
        self.name, self.revision, self.layers, self.frame_shift = name, revision, list(layers), frame_shift
        self.reduction = reduction
        self.hop = pretrained(name, revision).hop
        depth = pretrained(name, revision).model.config.num_hidden_layers
        if not layers or not all(0 < abs(layer) <= depth for layer in layers):
            raise InputError(f"{name} has {depth} layers, so model.encoder.layers={self.layers} cannot be taken.")

    def forward(self, samples: Frames) -> Frames:
        hidden, shift = torch.cat(list(self._encoded(samples.values[:, 0]))), round(self.frame_shift * SAMPLE_RATE)
        counts = frame_counts(samples.lengths, shift)
        offsets = np.r_[0, counts.cumsum()]
        centres = shift * (np.arange(offsets[-1]) + 0.5) + np.repeat(
            samples.offsets[:-1] - shift * offsets[:-1], counts
        )
        places = torch.from_numpy(centres / self.hop).to(hidden.device).clamp(max=len(hidden) - 1)
        below, above = hidden[places.floor().long()], hidden[places.ceil().long()]
        return Frames(below.lerp_(above, places.frac()[:, None].to(hidden)), offsets, samples.speakers)

    def _encoded(self, samples: torch.Tensor) -> Iterator[torch.Tensor]:
        source, gain = pretrained(self.name, self.revision), LEVEL / samples.square().mean().sqrt().clamp(min=1e-5)
        for start in range(0, max(len(samples) - 2 * MARGIN, 1), WINDOW - 2 * MARGIN):
            window = gain * samples[start : start + WINDOW]
            layers = source.hidden_layers(nn.functional.pad(window, (0, max(MARGIN - len(window), 0))))
            end = len(window) if start + WINDOW >= len(samples) else WINDOW - MARGIN
            used = slice(MARGIN // self.hop if start else 0, max(end // self.hop, 1))
            hidden = torch.cat(
                [nn.functional.layer_norm(x := layers[n][0, used].float(), x.shape[1:]) for n in self.layers], 1
            )
            yield self.reduction.of_values(hidden) if self.reduction else hidden


class Pretrained:
    """Whisper's encoder, or a model of wav2vec 2.0's kind. Only safetensors are read, and none of its code runs."""

    def __init__(self, name: str, revision: str | None) -> None:
        try:
            from transformers import AutoFeatureExtractor, AutoModel, logging  # optional, and slow to import
            from transformers.utils import cached_file
        except ImportError:
            raise InputError("A pretrained encoder needs transformers. Run: pip install 'tedasr[encoder]'") from None
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        source: dict[str, Any] = {"revision": None if Path(name).is_dir() else revision, "trust_remote_code": False}
        try:
            self.extractor = AutoFeatureExtractor.from_pretrained(name, **source)
            model = AutoModel.from_pretrained(name, use_safetensors=True, **source)
            self.revision = _revision(name, cached_file(name, "config.json", revision=source["revision"]))
        except (OSError, ValueError) as error:
            reason = first_line(error)
            raise InputError(
                f"The encoder {name} cannot be loaded ({reason}). Check its name, and the network."
            ) from None
        if revision not in (None, self.revision):
            raise InputError(f"The encoder in {name} is not the one that the system was trained on. Put that one back.")
        is_whisper = model.config.model_type == "whisper"
        self.hop = WHISPER_HOP if is_whisper else getattr(model.config, "inputs_to_logits_ratio", 0)
        if not self.hop or MARGIN % self.hop:
            raise InputError(f"{name} is neither Whisper nor of wav2vec 2.0's kind. Name a model that is.")
        self.model = (model.get_encoder() if is_whisper else model).eval().requires_grad_(False)
        self._on = cache(lambda device: self.model.to(device, fastest_dtype(device)))

    def hidden_layers(self, samples: torch.Tensor) -> Sequence[torch.Tensor]:
        """[1, frames, width] for the input and for each layer."""
        model = self._on(samples.device)
        inputs = self.extractor(samples.cpu().numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt")
        return list(
            model(
                inputs[model.main_input_name].to(samples.device, model.dtype), output_hidden_states=True
            ).hidden_states
        )


def _revision(name: str, config: str) -> str:
    """A folder's is a hash of its weights. The hub keeps each revision in a folder of its name."""
    if not Path(name).is_dir():
        return Path(config).parent.name
    digest = hashlib.sha256()
    for path in sorted(Path(name).glob("*.safetensors")):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


_loaded: dict[tuple[str, str | None], Pretrained] = {}


def pretrained(name: str, revision: str | None) -> Pretrained:
    """With no revision, today's."""
    if (name, revision) not in _loaded:
        source = _loaded[name, revision] = Pretrained(name, revision)
        _loaded[name, source.revision] = source
    return _loaded[name, revision]
