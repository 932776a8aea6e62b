"""Learning curves and results, sent to a Lightning logger. Each stage has its own axis of steps."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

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
    """With no logger, curves are only kept with their stages."""

    def __init__(self, config: LoggerConfig, logger: Any = None) -> None:
        self.config, self.logger = config, logger
        self.curves: dict[str, list[dict[str, float]]] = defaultdict(list)

    def log_point(self, stage: str, point: dict[str, float]) -> None:
        """`point` holds metrics, and the `step` at which they stand."""
        if self.config.kind == LoggerKind.wandb and not self.curves[stage]:
            self.logger.experiment.define_metric(f"{stage}/*", step_metric=f"{stage}/step")
        self.curves[stage].append(point)
        if self.logger:
            self.logger.log_metrics({f"{stage}/{name}": value for name, value in point.items()})

    def save_curve(self, stage: str, folder: Path) -> None:
        if self.curves[stage]:
            (folder / CURVE).write_text(json.dumps(self.curves[stage]))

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
        if self.config.kind == LoggerKind.wandb:
            self.logger.experiment.finish(exit_code=int(not succeeded))
