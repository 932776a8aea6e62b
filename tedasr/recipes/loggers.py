"""The Lightning logger that a run's configuration asks for."""

import shutil
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import CSVLogger, WandbLogger

from tedasr.errors import InputError
from tedasr.recipes.tracking import LoggerConfig, LoggerKind, Tracker


def start_tracker(config: LoggerConfig, out: Path, settings: dict[str, Any]) -> Tracker:
    logger = _started_wandb(config, out) if config.kind == LoggerKind.wandb else _fresh_csv(out)
    logger.log_hyperparams(settings)
    return Tracker(config, logger)


def _fresh_csv(out: Path) -> CSVLogger:
    shutil.rmtree(out / "logs" / "csv", ignore_errors=True)
    return CSVLogger(out / "logs", name="csv", version="")


def _started_wandb(config: LoggerConfig, out: Path) -> WandbLogger:
    import wandb  # slow to import, and only for those who ask for it

    try:
        run = wandb.init(project=config.project, dir=out, mode="offline" if config.offline else None)
    except wandb.errors.Error as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"wandb did not start ({reason}). Run `wandb login`, or add logger.offline=true.") from None
    return WandbLogger(experiment=run)
