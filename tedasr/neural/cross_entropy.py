"""Frame-level training on tied states, with the rate set by held-out frames."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from lightning import LightningModule

from tedasr.neural.batches import LabelledShard
from tedasr.neural.network import Network


@dataclass
class CrossEntropyOptions:
    """The rate halves after each epoch, once one has lowered the held-out loss by less than `halve_below`."""

    max_epochs: int = 12
    batch_size: int | None = None  # by default it follows the hours of speech
    rate: float = 0.002
    halve_below: float = 0.04
    stop_below: float = 0.006


class CrossEntropyTraining(LightningModule):
    """Leaves the network with the weights of its best epoch."""

    def __init__(self, network: Network, options: CrossEntropyOptions) -> None:
        super().__init__()
        self.network, self.options = network, options
        self.best_loss, self.best_weights = math.inf, copy.deepcopy(network.state_dict())
        self.halvings = 0

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), self.options.rate, fused=True)

    def training_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> torch.Tensor:
        windows, states = batch
        loss = torch.nn.functional.cross_entropy(self.network(windows), states)
        self.log("loss", loss, on_step=False, on_epoch=True, batch_size=len(states))
        return loss

    def validation_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> None:
        windows, states = batch
        logits = self.network(windows)
        self.log("held_out_loss", torch.nn.functional.cross_entropy(logits, states), batch_size=len(states))
        self.log("held_out_accuracy", (logits.argmax(1) == states).float().mean(), batch_size=len(states))

    def on_train_epoch_end(self) -> None:
        loss = float(self.trainer.callback_metrics["held_out_loss"])
        gain = 1 - loss / self.best_loss if math.isfinite(loss) else -math.inf
        if gain > 0:
            self.best_loss, self.best_weights = loss, copy.deepcopy(self.network.state_dict())
        else:
            self.network.load_state_dict(self.best_weights)
        if self.halvings > 1 and gain < self.options.stop_below:
            self.trainer.should_stop = True
        (group,) = self.trainer.optimizers[0].param_groups
        self.log("rate", group["lr"])
        if self.halvings or gain < self.options.halve_below:
            self.halvings += 1
            group["lr"] /= 2


def log_priors(shards: Sequence[LabelledShard], states: int) -> torch.Tensor:
    """From the alignments. An unseen state gets the mean count: a prior near zero would inflate its likelihood."""
    counts = np.sum([np.bincount(shard.states[shard.states >= 0], minlength=states) for shard in shards], axis=0)
    counts = np.where(counts > 0, counts, counts.mean())
    return torch.from_numpy(np.log(counts / counts.sum())).float()
