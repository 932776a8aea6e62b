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
from tedasr.errors import explained
from tedasr.recipes.config import TrainConfig
from tedasr.recipes.training import train


def _trial(config: TrainConfig) -> float:
    """The dev WER. In a sweep, a trial that fails is recorded, and the others go on."""
    if (hydra := HydraConfig.get()).mode != RunMode.MULTIRUN:
        return _train(config).get("dev", math.inf)
    wer, problem = None, None
    config.logger.group = config.logger.group or Path(hydra.sweep.dir).name
    try:
        if not (wer := _train(config)):
            return math.inf
    except Exception as error:
        problem = explained(error) or str(error) or type(error).__name__
        console.print(f"Error: {problem}" if explained(error) else traceback.format_exc())
    record_trial(Path(config.out), list(hydra.overrides.task), wer, problem)
    return wer["dev"] if wer else math.inf


def _train(config: TrainConfig) -> dict[str, float]:
    """The WERs, on the first rank."""
    with reporting(Path(config.out, "train.log")):
        results = train(config, progress)
    if not results:
        return {}
    if "rows" in results:
        Console(markup=False, highlight=False, emoji=False).print(
            *tables_of(results["rows"], results.get("combined", []))
        )
    wer = results["wer"]
    print(f"WER: dev {wer['dev']:.2f}%, test {wer['test']:.2f}%. The system is in {Path(config.out, 'system')}")
    return dict(wer)


def main(arguments: list[str]) -> None:
    launch("train", TrainConfig, _trial, arguments)
