"""Running a LightningModule within a stage."""

import logging
import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment

from tedasr.recipes.run import Run, Snapshot

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]
PRECISIONS: dict[torch.dtype, Precision] = {
    torch.float32: "32-true",
    torch.bfloat16: "bf16-mixed",
    torch.float16: "16-mixed",
}
POINTS_IN_ONE_EPOCH = 20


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
    """With a `snapshot`, and a logger that asks for it, the learning curve has the dev WER too."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    with warnings.catch_warnings(), run.progress(f"{run.stage_name} {label}".strip(), epochs) as advance:
        warnings.filterwarnings("ignore", module=r"lightning\.")  # advice on loaders and optimisers that we lack
        Trainer(
            accelerator=run.device.type,
            devices=1,
            precision=precision,
            max_epochs=epochs,
            callbacks=[_Reporter(run, advance, snapshot, label)],
            plugins=[LightningEnvironment()],  # one process, even within a SLURM job
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        ).fit(module, batches, held_out)


class _Reporter(Callback):
    """A point of the curve for each epoch, or several when there is only one."""

    def __init__(
        self, run: Run, advance: Callable[[float], None], snapshot: Callable[[], Snapshot] | None, label: str
    ) -> None:
        self.run, self.advance, self.snapshot, self.label = run, advance, snapshot, label

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        self.advance(1 / trainer.num_training_batches)
        every = math.ceil(trainer.num_training_batches / POINTS_IN_ONE_EPOCH)
        if trainer.max_epochs == 1 and index % every == every - 1 and trainer.callback_metrics:
            self._report(trainer, index + 1, last=False)

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        # A module ends its epoch after the callbacks do, so the epoch is reported when the next begins.
        if trainer.current_epoch:
            self._report(trainer, trainer.current_epoch, last=False)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self.snapshot or trainer.max_epochs != 1:
            self._report(trainer, trainer.current_epoch, last=True)

    def _report(self, trainer: Trainer, step: int, last: bool) -> None:
        prefix = f"{self.label.replace(' ', '_')}_" if self.label else ""
        point = {prefix + name: float(value) for name, value in trainer.callback_metrics.items()}
        if self.snapshot and self.run.dev_wer:
            every = math.ceil((trainer.max_epochs or 1) / self.run.tracker.config.wer_points)
            if last or step % every == 0:
                with self.run.timed(f"{self.run.stage_name}_curve", "evaluate"):
                    point["dev_wer"] = self.run.dev_wer(self.snapshot())
        self.run.tracker.log_point(self.run.stage_name, {"step": step, **point})
