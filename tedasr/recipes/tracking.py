"""Learning curves and results, sent to a Lightning logger. Each stage has its own axis of steps."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass, field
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
    project: str = "tedasr"  # the rest are wandb's
    group: str | None = None  # by default a sweep's trials have its folder's name
    offline: bool = False
    artifact: bool = False  # upload the system


class Sink:
    """Where a run's figures go. This one drops them."""

    def point(self, curve: str, number: int, point: dict[str, float]) -> None:
        """The `number`th of a curve: metrics, and the `step` at which they stand."""

    def results(self, results: dict[str, Any], system: Path) -> None:
        pass

    def close(self, succeeded: bool) -> None:
        pass


@dataclass
class Tracker:
    """With no sink, curves are only kept with their stages."""

    config: LoggerConfig = field(default_factory=LoggerConfig)
    sink: Sink | None = None
    curves: dict[str, list[dict[str, float]]] = field(default_factory=lambda: defaultdict(list))

    def log_point(self, stage: str, point: dict[str, float]) -> None:
        if self.sink:
            self.sink.point(stage, len(self.curves[stage]), point)
        self.curves[stage].append(point)

    def log_results(self, results: dict[str, Any], system: Path) -> None:
        assert self.sink
        for part in ("dev", "test"):
            for number, wer in enumerate(results[part].get("wer_after", {}).values()):
                self.sink.point(f"{part}_passes", number, {"step": number + 1, "wer": wer})
        self.sink.results(results, system)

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
            if self.config.wer_points and {"log_likelihood", "held_out_loss"} & measured and "dev_wer" not in measured:
                log.warning("%s was trained without a curve of dev WER. For one, train it in a new cache.", stage)

    def close(self, succeeded: bool) -> None:
        if self.sink:
            self.sink.close(succeeded)
