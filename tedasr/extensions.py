"""Users' own networks and feature steps. A file names one, and can never make tedasr import or run anything else."""

import hashlib
import inspect
from dataclasses import dataclass
from importlib.metadata import entry_points
from types import CodeType
from typing import Any, TypeVar

from tedasr.errors import InputError

ENTRY_POINTS = "tedasr.modules"

Kind = TypeVar("Kind", bound=type)

REGISTERED: dict[str, type] = {}


def register(kind: Kind) -> Kind:
    """A class decorator. Settings and saved systems then know the class by its name."""
    REGISTERED[kind.__name__] = kind
    return kind


def registered(name: str) -> type:
    for entry in entry_points(group=ENTRY_POINTS, name=name) if name not in REGISTERED else ():
        register(entry.load())
    if name not in REGISTERED:
        raise InputError(
            f"There is no module {name}. Install the package that has it, or define it under @tedasr.register."
        )
    return REGISTERED[name]


@dataclass(frozen=True)
class Extension:
    """As a stage's input, it follows the code of the class's methods, so that an edited class is trained again."""

    name: str

    @property
    def key(self) -> str:
        own = [kind for kind in registered(self.name).__mro__ if not kind.__module__.startswith(("torch.", "tedasr."))]
        members = [
            (name, _plain(value))
            for kind in own[:-1]
            for name, value in vars(kind).items()
            if name[:2] != "__" or callable(value)
        ]
        return hashlib.sha256(repr((self.name, members)).encode()).hexdigest()


def _plain(value: Any) -> Any:
    inner = next(
        (getattr(value, name) for name in ("__func__", "fget", "func", "__wrapped__") if hasattr(value, name)), None
    )
    if inner is not None and not isinstance(value, type):
        return _plain(inner)
    if inspect.isfunction(value):
        return _plain((value.__code__, value.__defaults__, value.__kwdefaults__))
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _plain(value.co_consts)
    if isinstance(value, dict | set | frozenset):
        return sorted(repr(_plain(each)) for each in (value.items() if isinstance(value, dict) else value))
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    return (
        _plain(value.tolist())
        if hasattr(value, "shape")
        else value
        if isinstance(value, int | float | str | bytes)
        else None
    )
