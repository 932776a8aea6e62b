"""Speech recognisers for lectures. Each name is imported at its first use, so that `tedasr --help` comes at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tedasr.api.recogniser import Recogniser as Recogniser
    from tedasr.api.recogniser import load as load
    from tedasr.api.scoring import score as score
    from tedasr.api.training import train as train
    from tedasr.api.writing import write as write
    from tedasr.errors import InputError as InputError
    from tedasr.extensions import register as register
    from tedasr.features.frames import Frames as Frames
    from tedasr.neural.network import Network as Network

_HOMES = {
    "Frames": "features.frames",
    "InputError": "errors",
    "Network": "neural.network",
    "Recogniser": "api.recogniser",
    "load": "api.recogniser",
    "register": "extensions",
    "score": "api.scoring",
    "train": "api.training",
    "write": "api.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tedasr' has no attribute '{name}'")
    return getattr(import_module(f"tedasr.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
