"""Mixtures for classes of frames that need no HMM, such as speakers."""

import numpy as np
import torch

from tedasr.gmm.model import Gmm
from tedasr.gmm.splitting import split
from tedasr.gmm.statistics import expectation, group_aligned
from tedasr.gmm.update import maximisation


def fit_mixtures(frames: torch.Tensor, classes: np.ndarray, gaussians: int, iterations: int) -> Gmm:
    """A state of about `gaussians` for each class, by doubling, with `iterations` of EM at each size."""
    counts = np.bincount(classes)
    gmm, blocks = Gmm.flat(len(counts), frames), group_aligned(classes, frames.device)
    for _ in range(gaussians.bit_length()):
        gmm = split(gmm, counts, gaussians * len(counts))
        for _ in range(iterations):
            gmm = maximisation(gmm, expectation(gmm, frames, blocks))
    return gmm
