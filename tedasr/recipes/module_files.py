"""A feature chain or network as one safetensors file, with its constructors' arguments as JSON in the header."""

import inspect
import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from tedasr.adaptation.vtln import Vtln
from tedasr.errors import InputError
from tedasr.extensions import registered
from tedasr.features.affine import Affine
from tedasr.features.cepstra import Cepstra
from tedasr.features.chain import Append, Beside
from tedasr.features.deltas import Deltas
from tedasr.features.normalisation import Normalise
from tedasr.features.projection import Project
from tedasr.lm.rnn import RnnLm
from tedasr.neural.encoder import Encoder
from tedasr.neural.network import Bottleneck, Network, PhonePosteriors

# Only these, and what the user has registered, can be built from a file. So a system runs no code of its author's.
TYPES = {
    kind.__name__: kind
    for kind in (
        *(nn.Sequential, Append, Beside, Affine, Cepstra, Deltas, Normalise, Project, Vtln),
        *(Bottleneck, Encoder, Network, PhonePosteriors, RnnLm),
    )
}


def save_module(module: nn.Module, path: Path) -> None:
    weights = {name: tensor.contiguous() for name, tensor in module.state_dict().items()}
    save_file(weights, path, {"module": json.dumps(_describe(module))})


def load_module(path: Path) -> nn.Module:
    with safe_open(path, "pt") as file:
        module = _build(json.loads(file.metadata()["module"]))
    module.load_state_dict(load_file(path))
    return module


def load_for_inference(path: Path, device: torch.device) -> nn.Module:
    """On a device, with each network in that device's fastest format."""

    def prepared(module: nn.Module) -> nn.Module:
        if isinstance(module, Network):
            return module.for_inference(device)
        for name, child in module.named_children():
            module.add_module(name, prepared(child))
        return module.to(device)

    return prepared(load_module(path)).eval()


def _describe(value: Any) -> Any:
    if TYPES.get(name := type(value).__name__, type(value)) is not type(value):
        raise InputError(f"tedasr has its own module {name}. Give your class another name.")
    if isinstance(value, nn.Sequential) and name in TYPES:
        return {"type": type(value).__name__, "steps": [_describe(step) for step in value]}
    if isinstance(value, nn.Module):
        parameters = inspect.signature(Network if isinstance(value, Network) else type(value)).parameters.values()
        names = [parameter.name for parameter in parameters if parameter.kind == parameter.POSITIONAL_OR_KEYWORD]
        return {"type": type(value).__name__, **{name: _describe(getattr(value, name)) for name in names}}
    return value


def _build(description: Any) -> Any:
    if not isinstance(description, dict):
        return description
    arguments = {name: _build(value) for name, value in description.items() if name not in ("type", "steps")}
    kind = TYPES.get(description["type"]) or registered(description["type"])
    return kind(*map(_build, description.get("steps", [])), **arguments)
