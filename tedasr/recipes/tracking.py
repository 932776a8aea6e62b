"""Learning curves and results, sent to a Lightning logger. Each stage has its own axis of steps."""

import json
import shutil
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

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
            self.logger = WandbLogger(project=config.project, save_dir=out, offline=config.offline)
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
            for point in json.loads((folder / CURVE).read_text()):
                self.log_point(stage, point)

    def close(self, succeeded: bool) -> None:
        self.logger.finalize("success" if succeeded else "failed")
        if isinstance(self.logger, WandbLogger):
            self.logger.experiment.finish(exit_code=int(not succeeded))
