"""The files of a saved system. Stages write theirs under the same names, so that saving a system is copying."""

from pathlib import Path

import torch
from safetensors import numpy as numpy_file
from safetensors import torch as torch_file

from tedasr.gmm.model import Gmm
from tedasr.hmm.model import Hmm
from tedasr.hmm.tree import Tree
from tedasr.neural.network import Network
from tedasr.recipes.module_files import load_module
from tedasr.search.acoustic import AcousticModel

MANIFEST = "system.json"
FEATURES, NETWORK = "features", "network"  # each a .json and a .safetensors
HMM, GMM, GRAPH = "hmm.safetensors", "gmm.safetensors", "graph.safetensors"
WORDS, LEXICON, LM = "words.txt", "lexicon.txt", "lm.arpa"


def save_hmm(hmm: Hmm, folder: Path) -> None:
    numpy_file.save_file({**hmm.tree._asdict(), "loop_probabilities": hmm.loop_probabilities}, folder / HMM)


def load_hmm(folder: Path) -> Hmm:
    arrays = numpy_file.load_file(folder / HMM)
    return Hmm(Tree(*(arrays[name] for name in Tree._fields)), arrays["loop_probabilities"])


def save_gmm(gmm: Gmm, folder: Path) -> None:
    tensors = {name: getattr(gmm, name).contiguous() for name in ("log_weights", "means", "variances")}
    torch_file.save_file({**tensors, "first_gaussian": torch.from_numpy(gmm.first_gaussian)}, folder / GMM)


def load_gmm(folder: Path) -> Gmm:
    tensors = torch_file.load_file(folder / GMM)
    return Gmm(tensors["log_weights"], tensors["means"], tensors["variances"], tensors["first_gaussian"].numpy())


def load_network(folder: Path) -> Network:
    network = load_module(folder / NETWORK)
    if not isinstance(network, Network):
        raise ValueError(f"{NETWORK}.json describes no network")
    return network


def load_acoustic_model(folder: Path, device: torch.device) -> AcousticModel:
    if (folder / f"{NETWORK}.json").exists():
        return load_network(folder).for_inference(device)
    return load_gmm(folder).to(device)


def save_words(words: list[str], folder: Path) -> None:
    """Line n spells the graph's label n."""
    (folder / WORDS).write_text("".join(f"{word}\n" for word in words[1:]), encoding="utf-8")


def load_words(folder: Path) -> list[str]:
    return ["", *(folder / WORDS).read_text(encoding="utf-8").split()]
