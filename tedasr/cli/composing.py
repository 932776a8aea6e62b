"""From `KEY=VALUE` settings and presets to a typed configuration, with a short message for each fault."""

import difflib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tedasr.cli.arguments import quote_paths, quoted
from tedasr.cli.presets import check_arguments, check_presets
from tedasr.errors import InputError, first_line

Config = TypeVar("Config")

_PACKAGE = Path(__file__).resolve().parent.parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # in a wheel, or a checkout


def composed(name: str, schema: type[Config], settings: list[str], presets: str | Path | None) -> Config:
    """`conf/NAME.yaml` with the settings, outside a command."""
    overrides = prepared(name, schema, settings)
    if presets:
        check_presets(folder := Path(presets).expanduser().absolute())
        overrides.append(f"hydra.searchpath=[{quoted(f'file://{folder}')}]")
    with worded_errors(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        return cast(Config, typed(hydra.compose(name, overrides)))


def prepared(name: str, schema: type, arguments: list[str]) -> list[str]:
    """The arguments as Hydra needs them: quoted, and with no option between the settings."""
    ConfigStore.instance().store(f"{name}_schema", schema)
    check_arguments(arguments)
    _check_keys(arguments, schema)
    return sorted(quote_paths(arguments), key=lambda word: not re.match(r"~[\w.]+$|[^-].*=", word))


def typed(config: DictConfig) -> Any:
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise InputError(f"{missing[0]} is needed. Add {missing[0]}=PATH to the command.")
    return OmegaConf.to_object(config)


@contextmanager
def worded_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(_explain(error)) from None


def _check_keys(arguments: list[str], schema: type) -> None:
    known = [*_keys(schema), *(group.name for group in CONF.iterdir() if group.is_dir())]
    for argument in arguments:
        key = argument.partition("=")[0]
        if (
            "=" in argument
            and re.fullmatch(r"[\w.]+", key)
            and not key.startswith(("hydra", "rows."))
            and key not in known
        ):
            ending = [name for name in known if name.endswith(f".{key.rpartition('.')[2]}")]
            close = difflib.get_close_matches(key, known, 1, 0.8) or ending or difflib.get_close_matches(key, known, 1)
            remedy = f"Did you mean {close[0]}?" if close else "Add --cfg job to list the keys."
            raise InputError(f"There is no key {key}. {remedy}")


def _keys(schema: Any, prefix: str = "") -> Iterator[str]:
    for field in fields(schema):
        yield prefix + field.name
        if is_dataclass(field.type):
            yield from _keys(field.type, f"{prefix}{field.name}.")


def _explain(error: Exception) -> str:
    start = first_line(error).rstrip(".")
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = (error.missing_cfg_file or "").rpartition("/")
        if group.startswith("hydra/"):
            return f"{choice} is not installed. Run: pip install 'tedasr[sweep]'"
        return f"There is no {group}={choice}. Choose from {', '.join(error.options)}."
    cause = str(error.__cause__ or "").strip().splitlines()
    return f"{start}{f': {cause[0]}' if cause else ''}. Write each setting as KEY=VALUE; --cfg job lists them."
