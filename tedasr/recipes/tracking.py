"""Learning curves and results, sent to a Lightning logger. Each stage has its own axis of steps."""

import json
import logging
import shutil
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from tedasr.errors import InputError

log = logging.getLogger(__name__)

CURVE = "curve.json"


class LoggerKind(StrEnum):
    csv = "csv"
    wandb = "wandb"


@dataclass
class LoggerConfig:
    kind: LoggerKind = LoggerKind.csv
    wer_points: int = 0  # how often in each model's training some dev speech is decoded
    wer_minutes: float = 10.0  # how much of it
    project: str = "tedasr"
    offline: bool = False


class Tracker:
    def __init__(self, config: LoggerConfig, out: Path, settings: dict[str, Any]) -> None:
        self.config = config
        self.logger: Logger
        if config.kind == LoggerKind.wandb:
            self.logger = _started_wandb(config, out)
        else:
            shutil.rmtree(out / "logs" / "csv", ignore_errors=True)
            self.logger = CSVLogger(out / "logs", name="csv", version="")
        self.logger.log_hyperparams(settings)
        self._curves: dict[str, list[dict[str, float]]] = defaultdict(list)

    def log_point(self, stage: str, point: dict[str, float]) -> None:
        """`point` holds metrics, and the `step` at which they stand."""
        if isinstance(self.logger, WandbLogger) and not self._curves[stage]:
            self.logger.experiment.define_metric(f"{stage}/*", step_metric=f"{stage}/step")
        self._curves[stage].append(point)
        self.logger.log_metrics({f"{stage}/{name}": value for name, value in point.items()})

    def save_curve(self, stage: str, folder: Path) -> None:
        if self._curves[stage]:
            (folder / CURVE).write_text(json.dumps(self._curves[stage]))

    def replay_curve(self, stage: str, folder: Path) -> None:
        """A run shows the curves of the stages that it took from the cache, too."""
        if (folder / CURVE).exists():
            points = json.loads((folder / CURVE).read_text())
            for point in points:
                self.log_point(stage, point)
            measured = points[-1].keys()
            if self.config.wer_points and {"loss", "log_likelihood"} & measured and "dev_wer" not in measured:
                log.warning("%s was trained without a curve of dev WER. For one, train it in a new cache.", stage)

    def close(self, succeeded: bool) -> None:
        self.logger.finalize("success" if succeeded else "failed")
        if isinstance(self.logger, WandbLogger):
            self.logger.experiment.finish(exit_code=int(not succeeded))


def _started_wandb(config: LoggerConfig, out: Path) -> WandbLogger:
    import wandb  # slow to import, and only for those who ask for it

    try:
        run = wandb.init(project=config.project, dir=out, mode="offline" if config.offline else None)
    except wandb.errors.Error as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"wandb did not start ({reason}). Run `wandb login`, or add logger.offline=true.") from None
    return WandbLogger(experiment=run)
