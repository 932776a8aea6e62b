"""Projections that suit diagonal Gaussians: LDA, heteroscedastic LDA, and the semi-tied transform."""

import torch

from tedasr.gmm.scatter import Scatter

ITERATIONS = 40


def lda(scatter: Scatter) -> torch.Tensor:
    """[n, n]: the directions in order of their variance between states, each with unit variance within them."""
    whitening = torch.linalg.cholesky(scatter.pooled_covariance()).inverse()
    _, directions = torch.linalg.eigh(whitening @ scatter.total_covariance() @ whitening.T)
    return directions.flip(1).T @ whitening


def hlda(scatter: Scatter, kept: int, iterations: int = ITERATIONS) -> torch.Tensor:
    """[n, n], of which the first `kept` rows tell states apart, and the others have one Gaussian for all states.

    With every row kept, this is the semi-tied transform. Each row in turn takes its best value given the others
    (Gales, 1999): aᵢ ∝ cᵢ Gᵢ⁻¹, where cᵢ holds its cofactors and Gᵢ = Σₛ γₛ Wₛ / (aᵢ Wₛ aᵢᵀ).
    """
    covariances, total, matrix = scatter.state_covariances(), scatter.total_covariance(), lda(scatter)
    shares, n = scatter.counts / scatter.counts.sum(), len(total)
    for _ in range(iterations):
        variances = _variances(matrix[:kept], covariances)
        useful = ((shares[:, None] / variances).T @ covariances.flatten(1)).view(kept, n, n)
        nuisance = total / _variances(matrix[kept:], total[None])[0, :, None, None]
        for row, inverse in enumerate(torch.cat([useful, nuisance]).inverse()):
            cofactors = torch.linalg.inv_ex(matrix).inverse[:, row]  # `inv` would wait for a GPU, to check
            direction = cofactors @ inverse
            matrix[row] = direction / (direction @ cofactors).sqrt()
    return matrix


def with_unit_variance(matrix: torch.Tensor, scatter: Scatter) -> torch.Tensor:
    """Rows scaled for RBMs, which expect that of their input. Diagonal Gaussians do not notice."""
    return matrix / _variances(matrix, scatter.total_covariance()[None]).T.sqrt()


def _variances(rows: torch.Tensor, covariances: torch.Tensor) -> torch.Tensor:
    """[covariances, rows]"""
    return covariances.flatten(1) @ (rows[:, :, None] * rows[:, None]).flatten(1).T
