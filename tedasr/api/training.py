"""`tedasr.train`"""

from pathlib import Path
from typing import Any

from tedasr.cli.composing import composed
from tedasr.cli.console import progress, reporting
from tedasr.recipes import training
from tedasr.recipes.config import TrainConfig


def train(*settings: str, config_dir: str | Path | None = None) -> dict[str, Any]:
    """Takes the `KEY=VALUE` settings of `tedasr train`. Returns `results.json`, and the `system`'s folder."""
    config = composed("train", TrainConfig, list(settings), config_dir)
    with reporting(Path(config.out, "train.log")):
        return {**training.train(config, progress), "system": str(Path(config.out, "system"))}
