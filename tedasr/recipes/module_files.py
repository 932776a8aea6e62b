"""Feature chains and networks on disk: their constructors' arguments in JSON, and their weights in safetensors."""

import inspect
import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from tedasr.features.cepstra import Cepstra
from tedasr.features.chain import Append
from tedasr.features.deltas import Deltas
from tedasr.features.normalisation import Normalise
from tedasr.neural.network import Bottleneck, Network

# Only these can be built from a file, so opening a system runs no code of its author's.
TYPES = {kind.__name__: kind for kind in (nn.Sequential, Append, Bottleneck, Cepstra, Deltas, Network, Normalise)}


def save_module(module: nn.Module, stem: Path) -> None:
    stem.with_suffix(".json").write_text(json.dumps(_describe(module), indent=1) + "\n")
    save_file(
        {name: tensor.contiguous() for name, tensor in module.state_dict().items()}, stem.with_suffix(".safetensors")
    )


def load_module(stem: Path) -> nn.Module:
    module = _build(json.loads(stem.with_suffix(".json").read_text()))
    module.load_state_dict(load_file(stem.with_suffix(".safetensors")))
    return module


def for_inference(module: nn.Module, device: torch.device) -> nn.Module:
    """The module on a device, with each network in it in that device's fastest format."""
    if isinstance(module, Network):
        return module.for_inference(device)
    for name, child in module.named_children():
        module.add_module(name, for_inference(child, device))
    return module.to(device)


def _describe(value: Any) -> Any:
    if isinstance(value, nn.Sequential):
        return {"type": type(value).__name__, "steps": [_describe(step) for step in value]}
    if isinstance(value, nn.Module):
        parameters = inspect.signature(type(value)).parameters.values()
        names = [parameter.name for parameter in parameters if parameter.kind == parameter.POSITIONAL_OR_KEYWORD]
        return {"type": type(value).__name__, **{name: _describe(getattr(value, name)) for name in names}}
    return value


def _build(description: Any) -> Any:
    if not isinstance(description, dict):
        return description
    arguments = {name: _build(value) for name, value in description.items() if name not in ("type", "steps")}
    return TYPES[description["type"]](*map(_build, description.get("steps", [])), **arguments)
