"""Running a command under Hydra."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from tedasr.cli.composing import CONF, Config, prepared, typed, worded_errors
from tedasr.errors import explained
from tedasr.recipes.placement import is_follower


def launch(name: str, schema: type[Config], command: Callable[[Config], float | None], arguments: list[str]) -> None:
    """Compose `conf/NAME.yaml` with the arguments, and call `command` once for each trial."""

    @hydra.main(str(CONF), name, version_base="1.3")
    def trial(config: DictConfig) -> float | None:
        with _short_errors():  # here too, or Hydra would add a line of its own
            options = typed(config)
            options.out = HydraConfig.get().runtime.output_dir  # in a sweep, the trial's own folder
            result = command(options)
            if is_follower(options.trainer):
                with suppress(OSError):  # Hydra made it a folder, which is empty unless it is the first rank's too
                    Path(options.out).rmdir()
            return result

    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra raises its errors, for us to word
    with _short_errors():
        sys.argv[1:] = prepared(name, schema, arguments)
        trial()


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        with worded_errors():
            yield
    except Exception as error:
        if message := explained(error):
            sys.exit(f"Error: {message}")
        raise
    except KeyboardInterrupt:
        sys.exit(130)
