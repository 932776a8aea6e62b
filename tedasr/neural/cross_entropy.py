"""Frame-level training on tied states."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from lightning import LightningModule

from tedasr.neural.batches import LabelledShard
from tedasr.neural.network import Network
from tedasr.neural.regularisation import RegularisationOptions, Regulariser

WARM_UP = 0.05


@dataclass
class CrossEntropyOptions:
    """The rate rises briefly and then falls in a line to zero, which averages the late updates."""

    max_epochs: int = 4  # each as long as the training set, and drawn from it and its augmented copies
    batch_size: int | None = None  # by default it follows the hours of speech
    rate: float = 0.003
    weight_decay: float = 0.2
    regularisation: RegularisationOptions = field(default_factory=RegularisationOptions)


class CrossEntropyTraining(LightningModule):
    def __init__(self, network: Network, options: CrossEntropyOptions, acoustic_dim: int) -> None:
        super().__init__()
        self.network, self.options, self.acoustic_dim = network, options, acoustic_dim
        self.regulariser = Regulariser(options.regularisation)

    def configure_optimizers(self) -> Any:
        options, steps = self.options, self.trainer.estimated_stepping_batches
        optimiser = torch.optim.AdamW(self.parameters(), options.rate, weight_decay=options.weight_decay, fused=True)
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda at: min((at + 1) / (WARM_UP * steps), 1 - at / steps)
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": rates, "interval": "step"}}

    def training_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> torch.Tensor:
        windows, states = batch
        with self.regulariser.dropping(self.network):
            logits = self.network(self.regulariser.damaged(windows, self.acoustic_dim))
        return self.loss(logits, states)

    def loss(self, logits: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        self.log_mean("loss", loss := _cross_entropy(logits, states))
        return loss

    def log_mean(self, name: str, value: torch.Tensor, weight: int = 1) -> None:
        self.log(name, value, on_step=False, on_epoch=True, batch_size=weight, sync_dist=True)

    def validation_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> None:
        windows, states = batch
        logits = self.network(windows)
        self.log_mean("held_out_loss", _cross_entropy(logits, states), len(states))
        self.log_mean("held_out_accuracy", (logits.argmax(1) == states).float().mean(), len(states))


def _cross_entropy(logits: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    """On a CPU it stays in the logits' format, which halves the memory that it walks through."""
    with torch.autocast("cpu", enabled=False):
        return -logits.log_softmax(1).gather(1, states[:, None]).float().mean()


def log_priors(shards: Sequence[LabelledShard], states: int) -> torch.Tensor:
    """From the alignments. An unseen state gets the mean count: a prior near zero would inflate its likelihood."""
    counts = np.sum([np.bincount(shard.states[shard.states >= 0], minlength=states) for shard in shards], axis=0)
    counts = np.where(counts > 0, counts, counts.mean())
    return torch.from_numpy(np.log(counts / counts.sum())).float()
