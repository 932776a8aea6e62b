"""An n-gram model in one safetensors file, which is memory-mapped and so opens at once."""

import json
from itertools import pairwise
from pathlib import Path

import safetensors.numpy
import safetensors.torch
from safetensors import safe_open

from tedasr.bounds import require_indices, require_offsets
from tedasr.lm.ngrams import NgramModel, Trie


def save_ngrams(model: NgramModel, path: Path) -> None:
    safetensors.numpy.save_file(model.trie._asdict(), path, {"vocabulary": json.dumps(model.vocabulary)})


def load_ngrams(path: Path) -> NgramModel:
    with safe_open(path, "pt") as file:
        vocabulary = json.loads(file.metadata()["vocabulary"])
    # The torch loader maps the file, where the numpy one copies it.
    trie = Trie(**{name: tensor.numpy() for name, tensor in safetensors.torch.load_file(path).items()})
    nodes = len(trie.words)
    if {column.shape for column in trie[:4]} != {(nodes,)} or trie.first_of_order[:3].tolist() != [
        0,
        1,
        1 + len(vocabulary),
    ]:
        raise ValueError("its n-grams are not a trie")
    require_offsets("orders", trie.first_of_order, len(trie.first_of_order) - 1, nodes)
    require_indices("n-grams' words", trie.words[1:], len(vocabulary))
    for first, end in pairwise(trie.first_of_order.tolist()):
        require_indices("n-grams' suffixes", trie.suffixes[first:end], max(first, 1))
    require_offsets("n-grams' children", trie.first_child, nodes, nodes)
    return NgramModel(vocabulary, trie)
