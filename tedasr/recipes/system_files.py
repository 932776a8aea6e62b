"""The files of a saved system. Stages write theirs in the same formats, so that saving a system is copying."""

import json
from dataclasses import replace
from pathlib import Path

import torch
from safetensors import numpy as numpy_file
from safetensors import torch as torch_file

from tedasr.corpus.types import GENDERS
from tedasr.gmm.model import Gmm
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.hmm.tree import Tree
from tedasr.lm.rnn import RnnLm
from tedasr.neural.network import Network
from tedasr.neural.precision import fastest_dtype
from tedasr.recipes.module_files import load_module
from tedasr.search.acoustic import AcousticModel

MANIFEST = "system.json"
FEATURES = "features.safetensors"  # the chain from samples to frames
FIRST_PASS = "first_pass.safetensors"  # a GMM of unadapted frames, in a system that adapts
SECOND_PASS = "second_pass.safetensors"  # a GMM of adapted frames, for the cheap passes that refine CMLLR
CANONICAL = "canonical.safetensors"  # the target that CMLLR fits a talk's frames to
ADAPTED_FEATURES = "adapted_features.safetensors"  # the rest of the chain, after CMLLR
ENCODER = "encoder.safetensors"  # from samples to further frames, which are appended last
STEP = "step.safetensors"  # in a stage only: a part of a chain
GMM, NETWORK = "gmm.safetensors", "network.safetensors"  # the acoustic model is one of these
GENDER_GMMS = tuple(f"gmm_{gender}.safetensors" for gender in GENDERS)
HMM, GRAPH = "hmm.safetensors", "graph.safetensors"
WORDS, LEXICON, USAGE = "words.txt", "lexicon.txt", "usage.json"
LM, ARPA = "lm.safetensors", "lm.arpa"  # the graph's language model, in two forms
LARGER_LM, RNN = "rescoring.safetensors", "rnn.safetensors"


def save_hmm(hmm: Hmm, path: Path) -> None:
    numpy_file.save_file({**hmm.tree._asdict(), "loop_probabilities": hmm.loop_probabilities}, path)


def load_hmm(path: Path) -> Hmm:
    arrays = numpy_file.load_file(path)
    return Hmm(Tree(*(arrays[name] for name in Tree._fields)).checked(), arrays["loop_probabilities"])


def load_usage(path: Path) -> Usage:
    return Usage(**json.loads(path.read_text()))


def save_gmm(gmm: Gmm, path: Path) -> None:
    torch_file.save_file(gmm.tensors(), path)


def load_gmm(path: Path, device: torch.device) -> Gmm:
    return Gmm.from_tensors(torch_file.load_file(path)).to(device)


def load_gmm_for_search(path: Path, device: torch.device) -> Gmm:
    return for_search(load_gmm(path, device))


def for_search(gmm: Gmm) -> Gmm:
    return replace(gmm, rounded=fastest_dtype(gmm.means.device) == torch.bfloat16)


def load_network(path: Path) -> Network:
    network = load_module(path)
    if not isinstance(network, Network):
        raise ValueError(f"{path.name} holds no network")
    return network


def load_for_search(path: Path, device: torch.device) -> AcousticModel:
    return load_network(path).for_inference(device) if path.name == NETWORK else load_gmm_for_search(path, device)


def load_rnn(path: Path, device: torch.device) -> RnnLm:
    network = load_module(path)
    if not isinstance(network, RnnLm):
        raise ValueError(f"{path.name} holds no language model")
    return network.to(device, fastest_dtype(device)).requires_grad_(False).eval()


def save_words(words: list[str], path: Path) -> None:
    """Line n spells the graph's label n."""
    path.write_text("".join(f"{word}\n" for word in words[1:]), encoding="utf-8")


def load_words(path: Path) -> list[str]:
    return ["", *path.read_text(encoding="utf-8").split()]
