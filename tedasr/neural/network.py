"""A deep sigmoid network from a window of frames to tied states: a hybrid acoustic model, or a feature extractor."""

import copy

import torch
from torch import nn

from tedasr.features.frames import Frames
from tedasr.neural.precision import fastest_dtype


class Network(nn.Module):
    """`layers` hidden layers of `width` units. A linear `bottleneck`, if there is one, comes before the last."""

    log_priors: torch.Tensor

    def __init__(self, dim: int, context: int, layers: int, width: int, states: int, bottleneck: int = 0) -> None:
        super().__init__()
        self.dim, self.context, self.layers, self.width = dim, context, layers, width
        self.states, self.bottleneck = states, bottleneck
        inputs = [dim * (2 * context + 1), *[width] * (layers - 1 - bool(bottleneck))]
        self.stack = nn.Sequential(*(_sigmoid_layer(size, width) for size in inputs))  # what RBMs pretrain
        self.narrowing = nn.Linear(width, bottleneck) if bottleneck else nn.Identity()
        self.widening = _sigmoid_layer(bottleneck, width) if bottleneck else nn.Identity()
        self.output = nn.Linear(width, states)
        self.register_buffer("log_priors", torch.zeros(states))

    def encode(self, windows: torch.Tensor) -> torch.Tensor:
        """[frames, 2 context + 1, dim] to the activations of the bottleneck, or of the last hidden layer."""
        return self.narrowing(self.stack(windows.flatten(1).to(self.output.weight.dtype)))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """[frames, 2 context + 1, dim] to logits [frames, states]."""
        return self.output(self.widening(self.encode(windows)))

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        """log p(state | frames) - log p(state), which is the log-likelihood up to a constant for each frame."""
        logits = self(window.unfold(0, 2 * self.context + 1, 1).mT)
        scores = logits.log_softmax(1, dtype=torch.float32) - self.log_priors
        return scores if states is None else scores[:, states]

    def for_inference(self, device: torch.device) -> "Network":
        """A copy whose weights are cast once to the device's fastest format."""
        network = copy.deepcopy(self).to(device).requires_grad_(False).eval()
        for part in network.children():
            part.to(fastest_dtype(device))
        return network


class Bottleneck(nn.Module):
    """A step of a feature chain: each frame becomes the network's bottleneck activations."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Frames) -> Frames:
        blocks = map(self.network.encode, frames.all_windows(self.network.context))
        return frames.with_values(torch.cat(list(blocks)).float())


def _sigmoid_layer(inputs: int, outputs: int) -> nn.Sequential:
    linear = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(linear.weight, gain=4)  # a sigmoid's slope is 1/4
    nn.init.zeros_(linear.bias)
    return nn.Sequential(linear, nn.Sigmoid())
