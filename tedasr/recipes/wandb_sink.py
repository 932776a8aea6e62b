"""A run in Weights & Biases. One that was stopped goes on when the same command is given again."""

import json
import logging
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from lightning.pytorch.loggers import WandbLogger

from tedasr.errors import InputError, first_line
from tedasr.recipes.cache import fingerprint
from tedasr.recipes.tracking import LoggerConfig, Sink
from tedasr.text.files import write_whole

log = logging.getLogger(__name__)

PATIENCE = 30.0  # seconds to wait for the service at the start
LAST_PATIENCE = 600.0  # and at the end
COUNTS = ["wer", "words", "substituted", "deleted", "inserted"]


class WandbSink(Sink):
    def __init__(self, config: LoggerConfig, out: Path, cache: Path, settings: dict[str, Any]) -> None:
        self.config, self._record, self._defined = config, _Record(cache, settings), set[str]()
        self.logger = WandbLogger(experiment=_started(config, out, self._record.id, settings))

    def point(self, curve: str, number: int, point: dict[str, float]) -> None:
        if curve not in self._defined:
            self._defined.add(curve)
            self.logger.experiment.define_metric(f"{curve}/*", step_metric=f"{curve}/step")
        if self._record.is_new(curve, number):
            self.logger.log_metrics({f"{curve}/{name}": value for name, value in point.items()})

    def results(self, results: dict[str, Any], system: Path) -> None:
        self.logger.log_metrics({f"wer/{name}": wer for name, wer in results["wer"].items()})
        for part in ("dev", "test"):
            talks = [[talk, *map(counts.get, COUNTS)] for talk, counts in results[part]["talks"].items()]
            self.logger.log_table(f"{part}_talks", ["talk", *COUNTS], talks)
            worst = [
                [each["utterance"], each["errors"], *(" ".join(filter(None, side)) for side in zip(*each["words"]))]
                for each in results[part]["worst"]
            ]
            self.logger.log_table(f"{part}_worst", ["utterance", "errors", "said", "heard"], worst)
        if self.config.artifact:
            self.logger.experiment.log_artifact(str(system), f"system-{self._record.id}", "model")

    def close(self, succeeded: bool) -> None:
        self.logger.experiment.finish(exit_code=int(not succeeded))
        self._record.close(succeeded)


class _Record:
    """The run's id, and then how many points each curve has sent. It stays in the cache until the run succeeds."""

    def __init__(self, cache: Path, settings: dict[str, Any]) -> None:
        anywhere = {**settings, "out": None, "trainer": None, "logger": {**settings["logger"], "group": None}}
        self._path = cache / "wandb" / fingerprint(anywhere)
        try:
            self._lock = FileLock(f"{self._path}.lock")
            self._lock.acquire(timeout=0)
        except Timeout:  # its twin is running, and is another run
            self._path = self._path.with_name(uuid.uuid4().hex)
        self.id, self._sent = uuid.uuid4().hex[:12], dict[str, int]()
        with suppress(FileNotFoundError):
            self.id, self._sent = json.loads(self._path.read_text())
        self._save()

    def is_new(self, curve: str, number: int) -> bool:
        if is_new := number >= self._sent.get(curve, 0):
            self._sent[curve] = number + 1
            self._save()
        return is_new

    def close(self, succeeded: bool) -> None:
        if succeeded:
            self._path.unlink()
        self._lock.release()

    def _save(self) -> None:
        write_whole(self._path, json.dumps([self.id, self._sent]))


def _started(config: LoggerConfig, out: Path, run_id: str, settings: dict[str, Any]) -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or even an offline run may call home
    import wandb  # slow to import, and only for those who ask for it

    def start(**more: Any) -> Any:
        waits = wandb.Settings(init_timeout=PATIENCE, finish_timeout=LAST_PATIENCE)
        names: dict[str, Any] = {"project": config.project, "group": config.group, "id": run_id}
        return wandb.init(dir=out, config=settings, allow_val_change=True, settings=waits, **names | more)

    if not config.offline:
        try:
            return start(resume="allow")
        except wandb.errors.Error as error:
            reason = first_line(error)
            if isinstance(error, wandb.errors.UsageError):
                raise InputError(
                    f"wandb did not start ({reason}). Run `wandb login`, or add logger.offline=true."
                ) from None
            log.warning("wandb does not answer (%s). The run is kept in %s, for `wandb sync`.", reason, out / "wandb")
            wandb.teardown()  # its client goes on trying, and holds the id
    return start(mode="offline")
