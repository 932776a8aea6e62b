"""A network and a GMM that score the same tied states together (Swietojanski, Ghoshal and Renals, 2013)."""

from dataclasses import dataclass

import torch

from tedasr.search.acoustic import AcousticModel

GMM_SCALE = 0.56  # the ratio of the acoustic scales that suit a GMM and a network


@dataclass(frozen=True)
class Joint:
    """The GMM takes the first `dim` values of each frame. It errs more often, but elsewhere."""

    network: AcousticModel
    gmm: AcousticModel
    dim: int
    gmm_share: float

    @property
    def context(self) -> int:
        return self.network.context

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        centres = window[self.context : len(window) - self.context, : self.dim]
        scores = (1 - self.gmm_share) * self.network.log_likelihoods(window, states)
        return scores.add_(self.gmm.log_likelihoods(centres, states), alpha=self.gmm_share * GMM_SCALE)
