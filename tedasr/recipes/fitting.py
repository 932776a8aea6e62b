"""Running a LightningModule within a stage."""

import logging
import math
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.utilities.exceptions import SIGTERMException

from tedasr.recipes.lightning_ranks import trainer_keys
from tedasr.recipes.run import Run, Snapshot

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]
PRECISIONS: dict[torch.dtype, Precision] = {
    torch.float32: "32-true",
    torch.bfloat16: "bf16-mixed",
    torch.float16: "16-mixed",
}
POINTS_IN_ONE_EPOCH = 20
WORTH_SAVING = 2.0  # seconds of work


def fit(
    run: Run,
    module: LightningModule,
    epochs: int,
    batches: Iterable[Any] | None = None,
    held_out: Iterable[Any] | None = None,
    precision: Precision = "32-true",
    snapshot: Callable[[], Snapshot] | None = None,
    label: str = "",
) -> None:
    """It goes on from the last epoch of a run that was stopped, to the same result.

    With a `snapshot`, and a logger that asks for it, the learning curve has the dev WER too.
    """
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    checkpoint = run.checkpoints / f"{label or 'last'}.ckpt"
    with warnings.catch_warnings(), run.progress(f"{run.stage_name} {label}".strip(), epochs) as advance:
        warnings.filterwarnings("ignore", module=r"lightning\.")  # advice on loaders and optimisers that we lack
        trainer = Trainer(
            accelerator=run.device.type,
            devices=[run.device.index or 0] if run.device.type == "cuda" else 1,
            precision=precision,
            max_epochs=epochs,
            callbacks=[_Reporter(run, advance, snapshot, label), _Resumable(checkpoint)],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            **trainer_keys(run.ranks, module),
        )
        try:
            trainer.fit(
                module, batches, held_out, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True
            )
        except SIGTERMException:  # whose own status would be that of success
            sys.exit(128 + signal.SIGTERM)
    torch.manual_seed(0)  # what follows must not depend on how many epochs ran in this process


class _Resumable(Checkpoint):
    """Each epoch has its own seed, so that a checkpoint needs no generator's state."""

    def __init__(self, path: Path) -> None:
        self.path, self._saved_at = path, time.perf_counter()

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        torch.manual_seed(trainer.current_epoch * trainer.world_size + trainer.global_rank)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        # After its last epoch an EM module holds alignments, which are not saved.
        wanted = trainer.current_epoch + 1 != trainer.max_epochs or bool(trainer.optimizers)
        if trainer.strategy.broadcast(wanted and time.perf_counter() - self._saved_at >= WORTH_SAVING):
            trainer.save_checkpoint(new := self.path.with_suffix(".new"))
            if trainer.is_global_zero:
                new.replace(self.path)
            self._saved_at = time.perf_counter()


class _Reporter(Checkpoint):
    """A point of the curve for each epoch, or several when there is only one.

    Only a `Checkpoint` ends an epoch after the module has.
    """

    def __init__(
        self, run: Run, advance: Callable[[float], None], snapshot: Callable[[], Snapshot] | None, label: str
    ) -> None:
        self.run, self.advance, self.snapshot, self.label = run, advance, snapshot, label
        self._earlier = len(run.tracker.curves[run.stage_name])  # the points of the stage's other modules

    @property
    def points(self) -> list[dict[str, float]]:
        return self.run.tracker.curves[self.run.stage_name][self._earlier :]

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.points}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for point in state_dict["points"]:
            self._log(point)

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.advance(trainer.current_epoch)

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        self.advance(1 / trainer.num_training_batches)
        every = math.ceil(trainer.num_training_batches / POINTS_IN_ONE_EPOCH)
        if trainer.max_epochs == 1 and index % every == every - 1 and trainer.callback_metrics:
            self._report(trainer, index + 1, last=False)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self.snapshot or trainer.max_epochs != 1 or not self.points:
            self._report(trainer, trainer.current_epoch + 1, last=trainer.current_epoch + 1 == trainer.max_epochs)

    def _report(self, trainer: Trainer, step: int, last: bool) -> None:
        prefix = f"{self.label.replace(' ', '_')}_" if self.label else ""
        point = {prefix + name: float(value) for name, value in trainer.callback_metrics.items()}
        if self.snapshot and self.run.dev_wer:
            every = math.ceil((trainer.max_epochs or 1) / self.run.tracker.config.wer_points)
            if last or step % every == 0:
                with self.run.timed(f"{self.run.stage_name}_curve", "evaluate"):
                    point["dev_wer"] = self.run.dev_wer(self.snapshot())
        self._log({"step": step, **point})

    def _log(self, point: dict[str, float]) -> None:
        self.run.tracker.log_point(self.run.stage_name, point)
