"""Constrained MLLR (Gales, 1998): the affine map under which a target finds a talk's frames likeliest.

A transform is W = [A b], which takes ξ = [x 1] to A x + b. Its rows maximise β log|A| + Σᵢ wᵢ kᵢᵀ - ½ wᵢ Gᵢ wᵢᵀ.

The target has one Gaussian for each tied state (Stemmer, Brugnara and Giuliani, 2005). A mixture would have a Gaussian
near any speaker, and would be fitted to the first pass's errors.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch

from tedasr.adaptation.talk import Talk
from tedasr.features.frames import block_size, sent
from tedasr.gmm.model import Gmm
from tedasr.threads import thread_map

FRAMES_FOR_FULL, FRAMES_FOR_DIAGONAL = 600, 100  # of speech; with fewer still, the frames stay as they are
PRIOR_FRAMES = 200.0  # drawn from the model itself: they pull towards the identity, and make every Gᵢ invertible
ROW_SWEEPS = 30


class CmllrStatistics(NamedTuple):
    """In float64, with any leading dimensions."""

    beta: torch.Tensor  # Σ γ
    k: torch.Tensor  # [dim, dim + 1]: Σ γ μᵢ / σ²ᵢ ξ
    g: torch.Tensor  # [dim, dim + 1, dim + 1]: Σ γ / σ²ᵢ ξ ξᵀ


def apply(transform: torch.Tensor, frames: torch.Tensor) -> torch.Tensor:
    transform = transform.to(frames)
    return torch.addmm(transform[:, -1], frames, transform[:, :-1].T)


def adapt_talks(target: Gmm, talks: Sequence[Talk]) -> list[Talk]:
    return transformed(talks, estimate_transforms(target, talks))


def transformed(talks: Sequence[Talk], transforms: torch.Tensor) -> list[Talk]:
    return [talk._replace(frames=apply(own, talk.frames)) for talk, own in zip(talks, transforms, strict=True)]


def estimate_transforms(target: Gmm, talks: Sequence[Talk], start: torch.Tensor | None = None) -> torch.Tensor:
    """[talks, dim, dim + 1], improved from `start` or from the identity."""
    identity = torch.eye(target.means.shape[1], target.means.shape[1] + 1).to(target.means)
    own = CmllrStatistics(*map(torch.stack, zip(*thread_map(partial(accumulate, target), talks), strict=True)))
    smoothed = CmllrStatistics(*(seen + PRIOR_FRAMES * drawn for seen, drawn in zip(own, _prior(target), strict=True)))
    # A diagonal transform's rows do not depend on each other, so clips need only one sweep.
    sweeps = ROW_SWEEPS if any(len(talk.frames) >= FRAMES_FOR_FULL for talk in talks) else 1
    start = identity.repeat(len(talks), 1, 1) if start is None else start
    transforms = update(start, smoothed, own.beta >= FRAMES_FOR_FULL, sweeps)
    return transforms.where((own.beta >= FRAMES_FOR_DIAGONAL)[:, None, None], identity)


def accumulate(target: Gmm, talk: Talk) -> CmllrStatistics:
    """From Σ γ ξ ξᵀ of each block of one state's frames."""
    xi, blocks = torch.nn.functional.pad(talk.frames, (0, 1), value=1), talk.blocks
    precisions, scaled_means = (1 / target.variances).float(), (target.means / target.variances).float()
    k = target.means.new_zeros(xi.shape[1] - 1, xi.shape[1])
    g, size = k.new_zeros(len(k), xi.shape[1] ** 2), block_size(xi.device) // 4
    columns = (blocks.frames, blocks.weights, sent(blocks.states, xi.device))
    for frames, weights, states in zip(*(column.split(size) for column in columns), strict=True):
        x = xi.index_select(0, frames.flatten()).view(*frames.shape, xi.shape[1])
        scatters = (weights[..., None] * x).mT @ x
        k += scaled_means[states].T @ scatters[:, -1]
        g += precisions[states].T @ scatters.flatten(1)
    return CmllrStatistics(blocks.weights.sum(dtype=torch.float64), k, g.unflatten(1, (-1, xi.shape[1])))


def update(transforms: torch.Tensor, statistics: CmllrStatistics, full: torch.Tensor, sweeps: int) -> torch.Tensor:
    """Improve each row in turn: wᵢ = (α cᵢ + kᵢ) Gᵢ⁻¹, with cofactors cᵢ. Where not `full`, A stays diagonal."""
    beta, k, g = statistics
    dim = k.shape[1]
    own_and_bias = torch.eye(dim, dim + 1, dtype=torch.bool, device=k.device)
    own_and_bias[:, -1] = True
    free = full[:, None, None] | own_and_bias
    pairs = free[..., None] & free[..., None, :]
    inverses = torch.linalg.inv_ex(g.where(pairs, torch.eye(dim + 1).to(g))).inverse * pairs  # `inv` waits to check
    unconstrained = (inverses @ k[..., None])[..., 0]
    transforms = transforms.clone()
    for _ in range(sweeps):
        inverse = torch.linalg.inv_ex(transforms[..., :dim]).inverse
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


def _prior(gmm: Gmm) -> CmllrStatistics:
    """The expected statistics of one frame drawn from the model, with every state as likely."""
    precisions = 1 / gmm.num_states / gmm.variances
    xi = torch.nn.functional.pad(gmm.means, (0, 1), value=1)
    spread = torch.nn.functional.pad(precisions.T @ gmm.variances, (0, 1)).diag_embed()
    g = torch.einsum("si,sj,sk->ijk", precisions, xi, xi) + spread
    return CmllrStatistics(g.new_ones(()), (precisions * gmm.means).T @ xi, g)
