"""Constrained MLLR (Gales, 1998): the affine map of a talk's frames under which a GMM finds them likeliest.

A transform is W = [A b], which takes ξ = [x 1] to A x + b. Its rows maximise β log|A| + Σᵢ wᵢ kᵢᵀ - ½ wᵢ Gᵢ wᵢᵀ.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from tedasr.adaptation.talk import Talk
from tedasr.features.frames import block_size
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import expected_parameters
from tedasr.threads import thread_map

FRAMES_FOR_FULL, FRAMES_FOR_DIAGONAL = 600, 100  # of speech; with fewer still, the frames stay as they are
PRIOR_FRAMES = 200.0  # drawn from the model itself: they pull towards the identity, and make every Gᵢ invertible
ROW_SWEEPS = 20
ITERATIONS = 2


class CmllrStatistics(NamedTuple):
    """In float64, with any leading dimensions."""

    beta: torch.Tensor  # Σ γ
    k: torch.Tensor  # [dim, dim + 1]: Σ γ μᵢ / σ²ᵢ ξ
    g: torch.Tensor  # [dim, dim + 1, dim + 1]: Σ γ / σ²ᵢ ξ ξᵀ


def apply(transform: torch.Tensor, frames: torch.Tensor) -> torch.Tensor:
    transform = transform.to(frames)
    return torch.addmm(transform[:, -1], frames, transform[:, :-1].T)


def adapt_talks(gmm: Gmm, talks: Sequence[Talk]) -> list[Talk]:
    transforms = estimate_transforms(gmm, talks)
    return [talk._replace(frames=apply(own, talk.frames)) for talk, own in zip(talks, transforms, strict=True)]


def estimate_transforms(gmm: Gmm, talks: Sequence[Talk], iterations: int = ITERATIONS) -> torch.Tensor:
    """[talks, dim, dim + 1]. Each iteration shares the frames, as last transformed, among the Gaussians anew."""
    dim = gmm.means.shape[1]
    transforms, prior = torch.eye(dim, dim + 1).to(gmm.means).repeat(len(talks), 1, 1), _prior(gmm)
    for _ in range(iterations):
        each = thread_map(lambda pair: accumulate(gmm, *pair), zip(talks, transforms, strict=True))
        own = CmllrStatistics(*map(torch.stack, zip(*each, strict=True)))
        smoothed = CmllrStatistics(*(seen + PRIOR_FRAMES * drawn for seen, drawn in zip(own, prior, strict=True)))
        transforms = update(transforms, smoothed, own.beta >= FRAMES_FOR_FULL)
        transforms[own.beta < FRAMES_FOR_DIAGONAL] = torch.eye(dim, dim + 1).to(transforms)
    return transforms


def accumulate(gmm: Gmm, talk: Talk, transform: torch.Tensor) -> CmllrStatistics:
    scaled_means, precisions = expected_parameters(gmm, apply(transform, talk.frames), talk.blocks)
    xi = torch.nn.functional.pad(talk.frames, (0, 1), value=1)
    return CmllrStatistics(
        talk.blocks.weights.sum(dtype=torch.float64),
        (scaled_means.T @ xi).double(),
        weighted_outer_products(precisions, xi),
    )


def weighted_outer_products(weights: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    """float64 [i, n, n]: Σₜ weights[t, i] rows[t] rows[t]ᵀ."""
    n, size = rows.shape[1], block_size(rows.device) // 4
    total = rows.new_zeros(weights.shape[1], n * n, dtype=torch.float64)
    for some_weights, some in zip(weights.split(size), rows.split(size), strict=True):
        total += some_weights.T @ (some[:, :, None] * some[:, None]).flatten(1)
    return total.unflatten(1, (n, n))


def update(transforms: torch.Tensor, statistics: CmllrStatistics, full: torch.Tensor) -> torch.Tensor:
    """Improve each row in turn: wᵢ = (α cᵢ + kᵢ) Gᵢ⁻¹, with cofactors cᵢ. Where not `full`, A stays diagonal."""
    beta, k, g = statistics
    dim = k.shape[1]
    own_and_bias = torch.eye(dim, dim + 1, dtype=torch.bool, device=k.device)
    own_and_bias[:, -1] = True
    free = full[:, None, None] | own_and_bias
    pairs = free[..., None] & free[..., None, :]
    inverses = g.where(pairs, torch.eye(dim + 1).to(g)).inverse() * pairs
    unconstrained = (inverses @ k[..., None])[..., 0]
    transforms = transforms.clone()
    for _ in range(ROW_SWEEPS):
        inverse = transforms[..., :dim].inverse()
        for row in range(dim):
            cofactors = inverse[:, :, row]
            direction = (inverses[:, row, :, :dim] * cofactors[:, None]).sum(2)
            a, b = (direction[:, :dim] * cofactors).sum(1), (unconstrained[:, row, :dim] * cofactors).sum(1)
            alpha = ((b.square() + 4 * a * beta).sqrt() - b) / (2 * a)  # the root that keeps |A| positive
            transforms[:, row] = alpha[:, None] * direction + unconstrained[:, row]
            # Sherman and Morrison: the inverse after a change of one row.
            product = transforms[:, row, None, :dim] @ inverse
            ratio = product[:, :, row, None].clone()
            product[:, :, row] -= 1
            inverse = inverse - cofactors[:, :, None] * product / ratio
    return transforms


def objective(transforms: torch.Tensor, statistics: CmllrStatistics) -> torch.Tensor:
    beta, k, g = statistics
    quadratic = (transforms[..., None, :] @ g @ transforms[..., None]).sum((-1, -2, -3))
    return beta * transforms[..., :-1].slogdet()[1] + (transforms * k).sum((-1, -2)) - quadratic / 2


def _prior(gmm: Gmm) -> CmllrStatistics:
    """The expected statistics of one frame drawn from the model, with every state as likely."""
    precisions = gmm.log_weights.exp()[:, None] / gmm.num_states / gmm.variances
    xi = torch.nn.functional.pad(gmm.means, (0, 1), value=1)
    spread = torch.nn.functional.pad(precisions.T @ gmm.variances, (0, 1)).diag_embed()
    g = weighted_outer_products(precisions.float(), xi.float()) + spread
    return CmllrStatistics(g.new_ones(()), (precisions * gmm.means).T @ xi, g)
