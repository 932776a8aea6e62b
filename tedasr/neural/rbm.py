"""Restricted Boltzmann machines, trained by one step of contrastive divergence, and stacked into a network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from lightning import LightningModule
from torch import nn

from tedasr.neural.network import Network, Units

MOMENTUM = 0.9


@dataclass
class RbmOptions:
    frames: int = 500_000  # that each layer sees; 0 leaves the network without pretraining
    batch_size: int = 256
    gaussian_rate: float = 0.01
    bernoulli_rate: float = 0.4
    rectified_rate: float = 0.002
    l2: float = 0.0002


class Rbm(LightningModule):
    """Trains `layer` in place, on the output of the layers `below` it.

    With none below, or normalised ones, the visible units are Gaussian; otherwise they are like the hidden ones:
    Bernoulli, or noisy rectifiers (Nair and Hinton, 2010).
    """

    def __init__(self, layer: nn.Linear, below: nn.Sequential, options: RbmOptions, rectified: bool = False) -> None:
        super().__init__()
        self.layer, self.below, self.options = layer, below, options
        self.gaussian = not len(below) or any(isinstance(module, nn.BatchNorm1d) for module in below.modules())
        self.rectified = rectified
        self.activation = torch.relu if rectified else torch.sigmoid
        self.visible_bias = nn.Parameter(torch.zeros(layer.in_features))
        nn.init.normal_(layer.weight, std=layer.in_features**-0.5)
        nn.init.zeros_(layer.bias)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        groups: list[dict[str, Any]] = [
            {"params": [self.layer.weight], "weight_decay": self.options.l2},
            {"params": [self.layer.bias, self.visible_bias]},
        ]
        rate = self.options.gaussian_rate if self.gaussian else self.options.bernoulli_rate
        rate = self.options.rectified_rate if self.rectified else rate
        return torch.optim.SGD(groups, lr=rate * (1 - MOMENTUM), momentum=MOMENTUM, fused=True)

    def reconstruct(self, hidden: torch.Tensor) -> torch.Tensor:
        """The mean of the visible units."""
        visible = nn.functional.linear(hidden, self.layer.weight.T, self.visible_bias)
        return visible if self.gaussian else self.activation(visible)

    def sample(self, hidden: torch.Tensor) -> torch.Tensor:
        """From the hidden units' means."""
        uniform = torch.rand_like(hidden, dtype=torch.float32)
        if self.rectified:  # uniform noise of the right variance stands in for the slower Gaussian
            return (hidden + ((uniform - 0.5) * (12 * hidden.sigmoid()).sqrt() * (hidden > 0))).relu().to(hidden.dtype)
        return (uniform < hidden).to(hidden.dtype)

    def free_energy(self, visible: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """A stand-in with the gradient of the batch's free energy, -v hᵀ for the weights; and h = p(hidden | v)."""
        activations = self.layer(visible)
        hidden = self.activation(activations.detach())
        energy = -(activations * hidden).sum() - (visible.sum(0) * self.visible_bias).sum()
        return energy / len(visible), hidden

    def training_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> torch.Tensor:
        with torch.no_grad():
            data = self.below(batch[0].flatten(1))
            if self.global_step == 0 and not self.gaussian and not self.rectified:
                self.visible_bias.copy_(self.trainer.strategy.reduce(data.float().mean(0)).logit(1e-3))
        data_energy, hidden = self.free_energy(data)
        with torch.no_grad():
            reconstruction = self.reconstruct(self.sample(hidden))
            error = (reconstruction - data).square().mean()
        self.log("reconstruction_error", error.float(), on_step=True, on_epoch=False)
        return data_energy - self.free_energy(reconstruction)[0]


def stacked_rbms(network: Network, options: RbmOptions) -> Iterator[Rbm]:
    """The machine of each layer, from the bottom. Train each before taking the next."""
    layers = [module for module in network.stack.modules() if isinstance(module, nn.Linear)]
    for depth, layer in enumerate(layers):
        yield Rbm(layer, nn.Sequential(*list(network.stack)[:depth]), options, network.units == Units.rectified)
