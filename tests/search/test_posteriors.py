import numpy as np
import pytest
import torch

from tedasr.search.engine import DecodeOptions
from tedasr.search.posteriors import NEGLIGIBLE, accuracy_gradient, reference_gradient, state_posteriors
from tedasr.search.transitions import tied_states
from tests.search.brute_force import given, lattice_paths, random_graph

SCALE, FRAMES, STATES = 0.6, 6, 6


@pytest.fixture(params=range(5))
def tiny(request, engine, device):
    """A lattice, its scores, and its paths as one-hot [paths, frames, states] with their graph costs."""
    graph, scores = random_graph(np.random.default_rng(request.param)), torch.randn(FRAMES, STATES) - 50
    (lattice,) = engine.decode(graph, given([scores.to(device)]), DecodeOptions(SCALE, 50, 5))
    paths = lattice_paths(lattice)
    visited = torch.eye(STATES).double()[tied_states(np.array([path.transitions for path in paths]))]
    return lattice, scores.double(), visited, torch.tensor([float(path.graph_cost) for path in paths])


def dense(posteriors):
    matrix = np.zeros((FRAMES, STATES))
    matrix[posteriors.frames, posteriors.states] = posteriors.weights
    return matrix


def test_posteriors_are_those_of_enumeration(tiny):
    lattice, scores, visited, graph_costs = tiny
    probabilities = (SCALE * (visited * scores).sum((1, 2)) - graph_costs).softmax(0)
    expected = (probabilities[:, None, None] * visited).sum(0)
    np.testing.assert_allclose(dense(state_posteriors(lattice, SCALE)), expected, atol=NEGLIGIBLE)


def test_the_gradient_of_expected_accuracy_is_that_of_autograd_over_all_paths(tiny):
    lattice, _, visited, graph_costs = tiny
    scores, right = torch.randn(FRAMES, STATES), torch.rand(FRAMES, STATES) < 0.4
    scaled = (SCALE * scores.double()).requires_grad_()
    accuracy = ((visited * scaled).sum((1, 2)) - graph_costs).softmax(0) @ (visited * right).sum((1, 2))
    accuracy.backward()
    accuracies = right.numpy()[lattice.node_frames[lattice.sources], tied_states(lattice.transitions)]
    gradient, expected = accuracy_gradient(lattice.rescored(*given([scores])), SCALE, accuracies)
    assert expected == pytest.approx(accuracy.item(), abs=1e-4)
    np.testing.assert_allclose(dense(gradient), scaled.grad, atol=NEGLIGIBLE)


def test_the_gradient_of_the_references_posterior_is_that_of_autograd_over_all_paths(tiny):
    lattice, scores, visited, graph_costs = tiny
    scaled, reference = (SCALE * scores).requires_grad_(), visited[-1].argmax(1).numpy()
    ((visited * scaled).sum((1, 2)) - graph_costs).log_softmax(0)[-1].backward()
    reference[2], scaled.grad[2] = STATES, 0  # no path has this state
    gradient, _ = reference_gradient(lattice, SCALE, np.zeros(len(lattice.sources)), reference)
    np.testing.assert_allclose(dense(gradient), scaled.grad, atol=NEGLIGIBLE)
