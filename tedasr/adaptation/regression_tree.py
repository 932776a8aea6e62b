"""A binary tree over a model's Gaussians, whose nodes share a transform."""

from typing import NamedTuple

import torch

from tedasr.gmm.model import Gmm

CLASSES = 32
REFINEMENTS = 8


class RegressionTree(NamedTuple):
    leaves: torch.Tensor  # [gaussians]: the node of each
    parents: list[int]  # [nodes]; the root is node 0 and its own parent, and every other follows its parent


def grow_regression_tree(gmm: Gmm, classes: int = CLASSES) -> RegressionTree:
    """Split the leaf whose means spread most, by two-means from its main axis."""
    points = gmm.means / gmm.variances.mean(0).sqrt()
    leaves, parents = torch.zeros(len(points), dtype=torch.int64, device=points.device), [0]
    spreads = {0: _spread(points)}
    while len(spreads) < classes and max(spreads.values()) > 0:
        node = max(spreads, key=spreads.__getitem__)
        members = (leaves == node).nonzero()[:, 0]
        upper = _halves(points[members])
        del spreads[node]
        for side in (members[upper], members[~upper]):
            leaves[side], spreads[len(parents)] = len(parents), _spread(points[side])
            parents.append(node)
    return RegressionTree(leaves, parents)


def _spread(points: torch.Tensor) -> float:
    return float((points - points.mean(0)).square().sum()) if (points != points[:1]).any() else 0.0


def _halves(points: torch.Tensor) -> torch.Tensor:
    centred = points - points.mean(0)
    upper = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -1] > 0
    for _ in range(REFINEMENTS):
        high, low = centred[upper].mean(0), centred[~upper].mean(0)
        upper = (centred - (high + low) / 2) @ (high - low) > 0
    return upper
