"""What keeps a network from learning a few hours of speech by heart: dropout, and damage to its input."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import torch
from torch import nn

from tedasr.neural.network import Network

STOCK = 1 << 22


@dataclass
class RegularisationOptions:
    dropout: float = 0.0
    masking: float = 0.0  # the chance that a frame of a window is blanked
    distortion: float = 0.2  # of a random linear map of the features, such as imperfect adaptation leaves


class _Masks:
    """On a CPU, drawing a mask costs as much as the layer does. So masks are cut from one that was drawn once."""

    def __init__(self, share: float) -> None:
        self.share, self.stock = share, torch.empty(0)

    def like(self, values: torch.Tensor) -> torch.Tensor:
        size = max(STOCK, 2 << values.numel().bit_length())
        if len(self.stock) < size:
            own = torch.Generator(values.device).manual_seed(0)  # so that a resumed run has the same stock
            kept = torch.rand(STOCK, generator=own, device=values.device) >= self.share
            self.stock = (kept / (1 - self.share)).to(values.dtype).repeat(size // STOCK)
        start = int(torch.randint(size - values.numel(), []))
        return self.stock[start : start + values.numel()].view_as(values)


class Regulariser:
    GROUPS = 16  # of a batch, each with its own distortion

    def __init__(self, options: RegularisationOptions) -> None:
        self.options, self._masks = options, _Masks(options.dropout)

    def damaged(self, windows: torch.Tensor, acoustic_dim: int) -> torch.Tensor:
        """Only the first `acoustic_dim` values of a frame are distorted."""
        options, size = self.options, len(windows) // self.GROUPS * self.GROUPS
        if options.distortion and size:
            part, shape = windows[:size, :, :acoustic_dim], (self.GROUPS, acoustic_dim + 1, acoustic_dim)
            maps = torch.randn(shape, device=windows.device).mul_(options.distortion).to(windows.dtype)
            moves = torch.baddbmm(
                maps[:, :1] / 2, part.reshape(self.GROUPS, -1, acoustic_dim), maps[:, 1:] / acoustic_dim**0.5
            )
            part += moves.view_as(part)
        if options.masking:
            windows *= torch.rand(*windows.shape[:2], 1, device=windows.device) >= options.masking
        return windows

    @contextmanager
    def dropping(self, network: Network) -> Iterator[None]:
        def drop(layer: nn.Module, inputs: object, output: torch.Tensor) -> torch.Tensor:
            return output * self._masks.like(output)

        with ExitStack() as hooks:
            for layer in network.stack if self.options.dropout else ():
                hooks.enter_context(layer.register_forward_hook(drop))
            yield
