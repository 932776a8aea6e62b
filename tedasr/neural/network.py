"""A deep network from a window of frames to tied states: a hybrid acoustic model, or a feature extractor."""

import copy
from enum import StrEnum

import torch
from torch import nn

from tedasr.features.frames import Frames
from tedasr.neural.precision import fastest_dtype

SHORTCUT = 0.66  # the weight of a layer's input beside its output


class Units(StrEnum):
    sigmoid = "sigmoid"
    rectified = "rectified"


class Network(nn.Module):
    """`layers` hidden layers of `width` units. A linear `bottleneck`, if there is one, comes before the last.

    Of the frames within `context` it takes every `stride`th. A search has it score every `hop`th frame. `normalised`
    layers have batch normalisation, and shortcuts around them. With a `rank`, the output layer is two thin matrices.
    """

    log_priors: torch.Tensor

    def __init__(
        self,
        dim: int,
        context: int,
        layers: int,
        width: int,
        states: int,
        bottleneck: int = 0,
        units: str = Units.sigmoid,
        stride: int = 1,
        hop: int = 1,
        normalised: bool = False,
        rank: int = 0,
    ) -> None:
        super().__init__()
        self.dim, self.context, self.layers, self.width = dim, context, layers, width
        self.bottleneck, self.units, self.stride, self.hop = bottleneck, units, stride, hop
        inputs = [dim * (2 * context // stride + 1), *[width] * (layers - 1 - bool(bottleneck))]
        self.normalised, self.rank = normalised, rank
        kinds = [nn.Sequential, *[_Shortcut if normalised else nn.Sequential] * (len(inputs) - 1)]
        self.stack = nn.Sequential(*(kind(*self._layer(size)) for kind, size in zip(kinds, inputs)))  # RBMs pretrain it
        self.narrowing = nn.Linear(width, bottleneck) if bottleneck else nn.Identity()
        self.widening = nn.Sequential(*self._layer(bottleneck)) if bottleneck else nn.Identity()
        self.thinning = nn.Linear(width, rank, bias=False) if rank else nn.Identity()
        self.renew_outputs(states)

    def renew_outputs(self, states: int) -> None:
        self.states, self.output = states, nn.Linear(self.rank or self.width, states)
        self.register_buffer("log_priors", torch.zeros(states))

    def _layer(self, inputs: int) -> list[nn.Module]:
        linear, is_sigmoid = nn.Linear(inputs, self.width), self.units == Units.sigmoid
        nn.init.xavier_uniform_(linear.weight, gain=4 if is_sigmoid else 1)  # a sigmoid's slope is 1/4
        nn.init.zeros_(linear.bias)
        layer: list[nn.Module] = [linear, nn.Sigmoid() if is_sigmoid else nn.ReLU(inplace=True)]
        return [*layer, nn.BatchNorm1d(self.width, momentum=0.02, affine=False)] if self.normalised else layer

    def encode(self, windows: torch.Tensor) -> torch.Tensor:
        """[frames, taken frames, dim] to the activations of the bottleneck, or of the last hidden layer."""
        return self.narrowing(self.stack(windows.flatten(1).to(self.output.weight.dtype)))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """[frames, taken frames, dim] to logits [frames, states]."""
        return self.output(self.thinning(self.widening(self.encode(windows))))

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        """log p(state | frames) - log p(state), which is the log-likelihood up to a constant for each frame."""
        windows = window.to(self.output.weight.dtype).unfold(0, 2 * self.context + 1, 1).mT
        scores = self(windows[:: self.hop, :: self.stride]).log_softmax(1, dtype=torch.float32) - self.log_priors
        scores = scores if states is None else scores[:, states.to(scores.device, non_blocking=True)]
        return scores if self.hop == 1 else scores.repeat_interleave(self.hop, 0)[: len(windows)]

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

    def of_windows(self, windows: torch.Tensor) -> torch.Tensor:
        return self.network.encode(windows).float()

    def forward(self, frames: Frames) -> Frames:
        blocks = frames.all_windows(self.network.context, self.network.stride)
        return frames.with_values(torch.cat([self.of_windows(part) for each in blocks for part in each.split(8192)]))


class PhonePosteriors(Bottleneck):
    """The same, with the logarithms of the monophones' posteriors."""

    phone_of_state: torch.Tensor
    FLOOR = 1e-6

    def __init__(self, network: Network, phones: int) -> None:
        super().__init__(network)
        self.phones = phones
        self.register_buffer("phone_of_state", torch.zeros(network.states, dtype=torch.int64))

    def of_windows(self, windows: torch.Tensor) -> torch.Tensor:
        posteriors = self.network(windows).softmax(1, dtype=torch.float32)
        sums = posteriors.new_full((self.phones, len(windows)), self.FLOOR)
        return sums.index_add(0, self.phone_of_state, posteriors.T).log().T


class _Shortcut(nn.Sequential):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return super().forward(values).add(values, alpha=SHORTCUT)
