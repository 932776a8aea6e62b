"""An n-gram model in one safetensors file, which is memory-mapped and so opens at once."""

import json
from pathlib import Path

import safetensors.numpy
import safetensors.torch
from safetensors import safe_open

from tedasr.lm.ngrams import NgramModel, Trie


def save_ngrams(model: NgramModel, path: Path) -> None:
    safetensors.numpy.save_file(model.trie._asdict(), path, {"vocabulary": json.dumps(model.vocabulary)})


def load_ngrams(path: Path) -> NgramModel:
    with safe_open(path, "pt") as file:
        vocabulary = json.loads(file.metadata()["vocabulary"])
    # The torch loader maps the file, where the numpy one copies it.
    return NgramModel(vocabulary, Trie(**{k: v.numpy() for k, v in safetensors.torch.load_file(path).items()}))
