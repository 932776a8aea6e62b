"""Tiny models of the two kinds, with random weights."""

import pytest


def tiny_encoder(kind, folder):
    hub = pytest.importorskip("transformers")
    if kind == "whisper":
        sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in SIZES.items()}
        tokens = {"vocab_size": 4, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
        parts = hub.WhisperModel(hub.WhisperConfig(d_model=16, **sizes, **tokens)), hub.WhisperFeatureExtractor()
    else:
        sizes = {"num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 16, "conv_dim": [8] * 7}
        config = hub.Wav2Vec2Config(hidden_size=16, feat_extract_norm="layer", **sizes)
        parts = hub.Wav2Vec2Model(config), hub.Wav2Vec2FeatureExtractor()
    for part in parts:
        part.save_pretrained(folder)
    return str(folder)


SIZES = {"layers": 2, "attention_heads": 1, "ffn_dim": 16}
