"""Running a command under Hydra, with a short message for each fault that the user can mend."""

import difflib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tedasr.cli.arguments import quote_paths
from tedasr.errors import InputError

Config = TypeVar("Config")

_PACKAGE = Path(__file__).resolve().parent.parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # in a wheel, or a checkout


def launch(name: str, schema: type[Config], command: Callable[[Config], float | None], arguments: list[str]) -> None:
    """Compose `conf/NAME.yaml` with the arguments, and call `command` once for each trial."""
    ConfigStore.instance().store(f"{name}_schema", schema)

    @hydra.main(str(CONF), name, version_base="1.3")
    def trial(config: DictConfig) -> float | None:
        with _short_errors():  # here too, or Hydra would add a line of its own
            if missing := sorted(OmegaConf.missing_keys(config)):
                raise InputError(f"{missing[0]} is needed. Add {missing[0]}=PATH to the command.")
            options: Any = OmegaConf.to_object(config)
            options.out = HydraConfig.get().runtime.output_dir  # in a sweep, the trial's own folder
            return command(cast(Config, options))

    # Hydra wants the settings together, with no option between them.
    sys.argv[1:] = sorted(quote_paths(arguments), key=lambda word: not re.match(r"~|[^-].*=", word))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra raises its errors, for us to word
    with _short_errors():
        _check_keys(arguments, schema)
        trial()


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")
    except (HydraException, OmegaConfBaseException) as error:
        sys.exit(f"Error: {_explain(error)}")
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"Error: {error.filename}: {error.strerror}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        sys.exit(130)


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
    first_line = str(error).strip().splitlines()[0].rstrip(".")
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = (error.missing_cfg_file or "").rpartition("/")
        if group.startswith("hydra/"):
            return f"{choice} is not installed. Run: pip install 'tedasr[sweep]'"
        return f"There is no {group}={choice}. Choose from {', '.join(error.options)}."
    cause = str(error.__cause__ or "").strip().splitlines()
    return f"{first_line}{f': {cause[0]}' if cause else ''}. Write each setting as KEY=VALUE; --cfg job lists them."
