"""Time derivatives."""

import numpy as np
import torch
from torch import nn

from tedasr.features.frames import Frames

REGRESSION = np.array([-2, -1, 0, 1, 2]) / 10


class Deltas(nn.Module):
    """Appends derivatives up to `order`, each the regression of the one before over five frames.

    Without `static_energy`, the first coefficient keeps only its derivatives.
    """

    filters: torch.Tensor

    def __init__(self, order: int = 2, static_energy: bool = True) -> None:
        super().__init__()
        self.order, self.static_energy = order, static_energy
        filters = [np.ones(1)]
        for _ in range(order):
            filters = [*(np.pad(taps, 2) for taps in filters), np.convolve(filters[-1], REGRESSION)]
        self.register_buffer("filters", torch.from_numpy(np.stack(filters)).float(), persistent=False)

    def forward(self, frames: Frames) -> Frames:
        # One product for all frames is far faster than a small one for each.
        weights = torch.kron(self.filters.T.contiguous(), torch.eye(frames.dim, device=self.filters.device))
        weights = weights if self.static_energy else weights[:, 1:]
        blocks = [windows.flatten(1) @ weights for windows in frames.all_windows(2 * self.order)]
        return frames.with_values(torch.cat(blocks))
