"""What MLAN may take from outside a run: a saved system's network, or a pretrained encoder."""

from pathlib import Path

import torch

from tedasr.errors import InputError
from tedasr.features.cepstra import frame_shift_of
from tedasr.neural.encoder import Encoder, pretrained
from tedasr.recipes.branch_stages import PretrainedLayers
from tedasr.recipes.cache import Files
from tedasr.recipes.config import EncoderConfig
from tedasr.recipes.module_files import load_for_inference
from tedasr.recipes.run import Run
from tedasr.recipes.starter import one_system
from tedasr.recipes.system_files import ADAPTED_FEATURES, ENCODER, FEATURES, NETWORK


def saved_network(run: Run, system: str, frame_shift: float) -> Files:
    """With the steps that make its input."""
    paths = (saved := one_system(run, system)).paths
    if NETWORK not in paths or ENCODER in paths:
        raise InputError(f"{system} cannot be a first level. Name a hybrid system that has no pretrained encoder.")
    if (theirs := frame_shift_of(load_for_inference(paths[FEATURES], torch.device("cpu")))) != frame_shift:
        raise InputError(f"{system} has frames {theirs} s apart. Set model.features.frame_shift to that.")
    return {name: saved.file(name) for name in (FEATURES, ADAPTED_FEATURES, NETWORK) if name in paths}


def pretrained_layers(config: EncoderConfig) -> PretrainedLayers:
    """A hub's model is pinned to today's revision, so that the saved system keeps getting the same weights."""
    assert config.name
    name = str(folder.resolve()) if (folder := Path(config.name).expanduser()).is_dir() else config.name
    revision = pretrained(name, None).revision
    Encoder(name, revision, config.layers, 0.01)  # refuses layers that the model lacks
    return PretrainedLayers(name, revision, config.layers)
