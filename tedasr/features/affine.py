"""A learnt affine map of single frames."""

import torch
from torch import nn

from tedasr.features.frames import Frames


class Affine(nn.Module):
    matrix: torch.Tensor
    offset: torch.Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.inputs, self.outputs = inputs, outputs
        self.register_buffer("matrix", torch.eye(outputs, inputs))
        self.register_buffer("offset", torch.zeros(outputs))

    @classmethod
    def standardising(cls, matrix: torch.Tensor, mean: torch.Tensor) -> "Affine":
        """`matrix`, applied to frames less their `mean`."""
        step = cls(matrix.shape[1], len(matrix))
        step.matrix.copy_(matrix)
        step.offset.copy_(-matrix @ mean)
        return step

    def of_values(self, values: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(values.float(), self.matrix, self.offset)

    def forward(self, frames: Frames) -> Frames:
        return frames.with_values(self.of_values(frames.values))
