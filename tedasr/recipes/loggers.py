"""The Lightning logger that a run's configuration asks for."""

import shutil
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities import rank_zero_only

from tedasr.recipes.tracking import LoggerConfig, LoggerKind, Sink, Tracker
from tedasr.recipes.wandb_sink import WandbSink


def start_tracker(config: LoggerConfig, out: Path, cache: Path, settings: dict[str, Any]) -> Tracker:
    # Lightning takes it from SLURM, where a run of its own may be any task.
    rank_zero_only.rank = 0  # type: ignore[attr-defined]
    is_wandb = config.kind == LoggerKind.wandb
    return Tracker(config, WandbSink(config, out, cache, settings) if is_wandb else _CsvSink(out, settings))


class _CsvSink(Sink):
    def __init__(self, out: Path, settings: dict[str, Any]) -> None:
        shutil.rmtree(out / "logs" / "csv", ignore_errors=True)
        self.logger = CSVLogger(out / "logs", name="csv", version="")
        self.logger.log_hyperparams(settings)

    def point(self, curve: str, number: int, point: dict[str, float]) -> None:
        self.logger.log_metrics({f"{curve}/{name}": value for name, value in point.items()})

    def results(self, results: dict[str, Any], system: Path) -> None:
        self.logger.log_metrics({f"wer/{name}": wer for name, wer in results["wer"].items()})

    def close(self, succeeded: bool) -> None:
        self.logger.finalize("success" if succeeded else "failed")
