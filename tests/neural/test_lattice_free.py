import itertools

import numpy as np
import pytest
import torch

from tedasr.hmm.model import Hmm
from tedasr.hmm.tree import monophone_tree
from tedasr.neural import lattice_free
from tedasr.neural.lattice_free import StateBigram

FRAMES, STATES = 5, 3


@pytest.fixture
def bigram(device):
    hmm = Hmm(monophone_tree(np.ones(STATES, np.int32)), np.array([0.5, 0.7, 0.9]))
    return StateBigram.estimate([np.array([0, 0, 1, -1, 2, 0, 2, 2, 1, 0, 1])], hmm, device)


def over_paths(paths, weight, likelihoods):
    """[frames, states], by adding up every path."""
    totals = torch.zeros(FRAMES, STATES)
    for path in paths:
        totals[range(FRAMES), path] += weight(path) * likelihoods[range(FRAMES), path].prod()
    return totals / totals.sum(1, keepdim=True)


def test_the_bigram_has_the_alignments_steps_at_the_graphs_costs(bigram):
    expected = torch.tensor([0.5**0.2, 2 / 3 * 0.5**0.2, 1 / 3 * 0.5**0.2])
    torch.testing.assert_close(bigram.backward.to_dense()[0].cpu(), expected, atol=1e-3, rtol=0)


def test_the_rivals_posteriors_are_those_of_all_paths(bigram, device):
    likelihoods, entries = torch.rand(FRAMES, STATES, 2), bigram.entries[:, 0].cpu()
    steps = bigram.backward.to_dense().cpu() + lattice_free.LEAK * entries
    found = bigram.posteriors(likelihoods.to(device)).cpu()
    for run in range(2):
        paths = itertools.product(range(STATES), repeat=FRAMES)
        expected = over_paths(paths, lambda p: entries[p[0]] * steps[p[:-1], p[1:]].prod(), likelihoods[..., run])
        torch.testing.assert_close(found[..., run], expected)


def test_the_references_states_may_move_by_the_tolerance(bigram, device, monkeypatch):
    monkeypatch.setattr(lattice_free, "TOLERANCE", 1)
    aligned, likelihoods, loops = [2, 2, 0, 0, 1], torch.rand(FRAMES, STATES, 1), bigram.loops.cpu()
    places, posteriors = bigram.reference_posteriors(
        likelihoods.to(device), torch.tensor(aligned, device=device)[:, None]
    )
    near = itertools.product(*({*aligned[max(frame - 1, 0) : frame + 2]} for frame in range(FRAMES)))
    paths = [p for p in near if all(step in {(2, 0), (0, 1)} or len(set(step)) == 1 for step in itertools.pairwise(p))]
    expected = over_paths(
        paths, lambda p: np.prod([float(loops[a]) for a, b in itertools.pairwise(p) if a == b]), likelihoods[..., 0]
    )
    found = torch.zeros(FRAMES, STATES, 1).scatter_add(1, places.cpu(), posteriors.cpu())
    torch.testing.assert_close(found[..., 0], expected)
