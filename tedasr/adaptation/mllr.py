"""Maximum likelihood linear regression of the means (Leggetter and Woodland, 1995)."""

from dataclasses import replace

import torch

from tedasr.adaptation.regression_tree import RegressionTree
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics

MIN_FRAMES = 1000.0
PRIOR_FRAMES = 200.0  # that agree with the parent's transform; they also make every Gᵢ invertible


def adapt_means(gmm: Gmm, tree: RegressionTree, statistics: Statistics, min_frames: float = MIN_FRAMES) -> Gmm:
    """μ̂ = W [μ 1], where wᵢ = kᵢ Gᵢ⁻¹. A node with under `min_frames` takes its parent's W, or the identity."""
    dim = gmm.means.shape[1]
    xi, precisions = torch.nn.functional.pad(gmm.means, (0, 1), value=1), 1 / gmm.variances
    nodes = len(tree.parents)
    counts, k, g = xi.new_zeros(nodes), xi.new_zeros(nodes, dim, dim + 1), xi.new_zeros(nodes, dim, dim + 1, dim + 1)
    members = {leaf: (tree.leaves == leaf).nonzero()[:, 0] for leaf in tree.leaves.unique().tolist()}
    for leaf, gaussians in members.items():
        seen = gaussians[statistics.counts[gaussians] > 1e-3]
        counts[leaf] = statistics.counts[seen].sum()
        k[leaf] = (statistics.moments[seen, 1 : 1 + dim] * precisions[seen]).T @ xi[seen]
        g[leaf] = torch.einsum("si,sj,sk->ijk", statistics.counts[seen, None] * precisions[seen], xi[seen], xi[seen])
    for node in range(nodes - 1, 0, -1):
        for totals in (counts, k, g):
            totals[tree.parents[node]] += totals[node]

    prior = PRIOR_FRAMES * (precisions.mean(0)[:, None] * xi.square().mean(0).clamp(min=1e-6)).diag_embed()
    transforms = torch.eye(dim, dim + 1).to(xi).repeat(nodes, 1, 1)
    for node, parent in enumerate(tree.parents):
        transforms[node] = transforms[parent]
        if counts[node] >= min_frames:
            target = k[node] + (prior @ transforms[parent][..., None])[..., 0]
            transforms[node] = torch.linalg.solve(g[node] + prior, target)
    means = torch.empty_like(gmm.means)
    for leaf, gaussians in members.items():
        means[gaussians] = xi[gaussians] @ transforms[leaf].T
    return replace(gmm, means=means)
