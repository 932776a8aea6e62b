import pytest
import torch

from tedasr.features.affine import Affine
from tedasr.neural.network import Bottleneck, Network
from tedasr.tandem.through_em import SCORED_SHARE, ThroughEm, ThroughEmOptions


def loss_of(features, states):
    module = ThroughEm(Bottleneck(Network(1, 0, 1, 1, 3)), Affine(1, 1), 1, ThroughEmOptions(acoustic_scale=1))
    return module.to(features.device).loss(features, states)


def closed_form(features, states):
    scored = int(SCORED_SHARE * len(states))
    parts = [features[scored:][states[scored:] == state] for state in range(3)]
    normals = [torch.distributions.Normal(part.mean(0), part.std(0, correction=0)) for part in parts]
    logits = torch.stack([normal.log_prob(features[:scored]).sum(1) for normal in normals], dim=1)
    return torch.nn.functional.cross_entropy(logits, states[:scored])


def test_the_loss_and_its_gradient_through_em_are_those_of_the_closed_form(device):
    states = torch.arange(240, device=device) % 3
    features = (torch.randn(240, 2, device=device) + states[:, None]).requires_grad_()
    found, expected = loss_of(features, states), closed_form(features, states)
    assert found.item() == pytest.approx(expected.item(), abs=1e-4)
    (through,), (exact,) = (torch.autograd.grad(loss, features) for loss in (found, expected))
    assert through[int(SCORED_SHARE * 240) :].abs().max() > 1e-4
    torch.testing.assert_close(through, exact, atol=1e-5, rtol=1e-3)
