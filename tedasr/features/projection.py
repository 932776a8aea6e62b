"""A learnt linear map of spliced frames."""

import torch
from torch import nn

from tedasr.features.frames import Frames


class Project(nn.Module):
    """Takes the first `inputs` values of each frame within `context` of the centre, and gives `outputs`."""

    matrix: torch.Tensor

    def __init__(self, inputs: int, context: int, outputs: int) -> None:
        super().__init__()
        self.inputs, self.context, self.outputs = inputs, context, outputs
        self.register_buffer("matrix", torch.eye(outputs, inputs * (2 * context + 1)))

    def forward(self, frames: Frames) -> Frames:
        chosen = frames.with_values(frames.values[:, : self.inputs].contiguous())
        blocks = [windows.flatten(1) @ self.matrix.T for windows in chosen.all_windows(self.context)]
        return frames.with_values(torch.cat(blocks))
