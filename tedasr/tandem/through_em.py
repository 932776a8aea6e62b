"""Fine-tuning a tandem network by the gradient that passes through a GMM's E- and M-steps.

Each step re-estimates the GMM on most of a batch's tandem features, and scores the rest with it. So the network learns
the features from which maximum likelihood gets a GMM that tells the states apart.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from lightning import LightningModule

from tedasr.features.affine import Affine
from tedasr.gmm.model import Gmm
from tedasr.gmm.splitting import split
from tedasr.gmm.statistics import Statistics, expectation, group_aligned
from tedasr.gmm.update import maximisation
from tedasr.neural.network import Bottleneck

SCORED_SHARE = 0.25
REMEMBERED = 100  # frames for each state; one batch is too small for a GMM, so earlier ones' statistics fade slowly
LEAST_FRAMES = 3.0
WARM_UP = 12  # batches that only estimate the GMM
GAUSSIANS_PER_STATE = 2


@dataclass
class ThroughEmOptions:
    frames: int = 3_000_000
    batch_size: int = 8192
    rate: float = 0.0001
    acoustic_scale: float = 0.3


class ThroughEm(LightningModule):
    """Tandem features are the first `acoustic_dim` values of a window's centre, and the reduced network outputs."""

    def __init__(self, extractor: Bottleneck, reduction: Affine, acoustic_dim: int, options: ThroughEmOptions) -> None:
        super().__init__()
        self.extractor, self.reduction, self.acoustic_dim, self.options = extractor, reduction, acoustic_dim, options
        self.gmm: Gmm | None = None
        self.earlier: Statistics | None = None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.options.rate, fused=True)

    def training_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> torch.Tensor:
        windows, states = batch
        outputs = self.extractor.of_windows(windows)
        with torch.autocast(self.device.type, enabled=False):
            centres = windows[:, windows.shape[1] // 2, : self.acoustic_dim].float()
            loss = self.loss(torch.cat([centres, self.reduction.of_values(outputs)], dim=1), states)
        assert self.gmm
        assert self.earlier
        if index == WARM_UP // 2:
            frames = self.gmm.sum_by_state(self.earlier.counts).cpu().numpy()
            self.gmm, self.earlier = split(self.gmm, frames, GAUSSIANS_PER_STATE * len(frames)), None
        if index < WARM_UP:
            return 0 * loss  # ranks must all give a gradient
        self.log("loss", loss)
        return loss

    def loss(self, features: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """The cross-entropy of the scored frames' states, under the GMM that EM makes of the others."""
        scored, network = int(SCORED_SHARE * len(states)), self.extractor.network
        gmm = self.gmm or Gmm.flat(network.states, features.detach())
        blocks = group_aligned(states[scored:].cpu().numpy().astype(np.int32), features.device)
        statistics = expectation(gmm, features[scored:], blocks) + (self.earlier or Statistics.none(gmm))
        gmm = maximisation(gmm, statistics, LEAST_FRAMES)
        self.gmm = replace(gmm, **{name: getattr(gmm, name).detach() for name in ("log_weights", "means", "variances")})
        memory = max(1 - len(states) / (REMEMBERED * network.states), 0.5)
        self.earlier = Statistics(memory * statistics.moments.detach(), statistics.log_likelihood.detach())
        logits = self.options.acoustic_scale * gmm.log_likelihoods(features[:scored]) + network.log_priors
        return torch.nn.functional.cross_entropy(logits, states[:scored])
