"""`tedasr train`"""

import math
import traceback
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from rich.console import Console

from tedasr.cli.console import console, progress, reporting
from tedasr.cli.launch import launch
from tedasr.cli.sweep import record_trial
from tedasr.cli.tables import tables_of
from tedasr.errors import InputError
from tedasr.recipes.config import TrainConfig
from tedasr.recipes.training import train


def _trial(config: TrainConfig) -> float:
    """The dev WER. In a sweep, a trial that fails is recorded, and the others go on."""
    if (hydra := HydraConfig.get()).mode != RunMode.MULTIRUN:
        return _train(config)["dev"]
    wer, problem = None, None
    try:
        wer = _train(config)
    except Exception as error:
        problem = str(error) or type(error).__name__
        console.print(f"Error: {error}" if isinstance(error, InputError) else traceback.format_exc())
    record_trial(Path(config.out), list(hydra.overrides.task), wer, problem)
    return wer["dev"] if wer else math.inf


def _train(config: TrainConfig) -> dict[str, float]:
    with reporting(Path(config.out, "train.log")):
        results = train(config, progress)
    if "rows" in results:
        Console(markup=False, highlight=False, emoji=False).print(
            *tables_of(results["rows"], results.get("combined", []))
        )
    wer = results["wer"]
    print(f"WER: dev {wer['dev']:.2f}%, test {wer['test']:.2f}%. The system is in {Path(config.out, 'system')}")
    return dict(wer)


def main(arguments: list[str]) -> None:
    launch("train", TrainConfig, _trial, arguments)
