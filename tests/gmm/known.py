"""Random GMMs, and frames drawn from them."""

import numpy as np
import torch
from torch.distributions import Normal

from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import group_by_state
from tedasr.search.posteriors import StatePosteriors


def random_gmm(sizes, dim, device, spread=1.0):
    weights = torch.cat([torch.rand(size).add(0.5).log().log_softmax(0) for size in sizes]).double()
    means, variances = spread * torch.randn(sum(sizes), dim).double(), 0.5 + torch.rand(sum(sizes), dim).double()
    return Gmm(weights, means, variances, np.cumsum([0, *sizes])).to(device)


def draw(gmm, frames):
    gaussians = torch.multinomial(gmm.log_weights.exp(), frames, replacement=True)
    return Normal(gmm.means[gaussians], gmm.variances[gaussians].sqrt()).sample(), gmm.states[gaussians].cpu().numpy()


def densities(gmm, x):
    return gmm.log_weights + Normal(gmm.means, gmm.variances.sqrt()).log_prob(x[:, None]).sum(2)


def grouped(states, device):
    return group_by_state(StatePosteriors.certain(states.astype(np.int32)), device)
