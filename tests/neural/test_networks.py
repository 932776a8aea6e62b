import itertools

import numpy as np
import pytest
import torch
from lightning import Trainer
from torch import nn

from tedasr.features.frames import Frames
from tedasr.neural.batches import Batches, LabelledShard, part_of
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining, log_priors
from tedasr.neural.network import Bottleneck, Network, PhonePosteriors, Units
from tedasr.neural.precision import fastest_dtype
from tedasr.neural.rbm import Rbm, RbmOptions, stacked_rbms
from tedasr.neural.regularisation import RegularisationOptions, Regulariser
from tedasr.recipes.fitting import PRECISIONS
from tedasr.search.acoustic import Scorable
from tests.gmm.flat_start import QUIET


def fit(module, device, epochs, *batches, **options):
    precision = PRECISIONS[fastest_dtype(device)]
    options |= {"max_epochs": epochs, "precision": precision, "num_sanity_val_steps": 0}
    Trainer(accelerator=device.type, devices=1, **QUIET, **options).fit(module, *batches)
    module.to(device)


def clusters(frames, noise, dim=20):
    """Frames around four corners, in utterances of 50."""
    states = torch.randint(4, (frames,))
    corners = torch.randn(4, dim, generator=torch.Generator().manual_seed(1)).sign()
    return LabelledShard(Frames.pack((corners[states] + noise * torch.randn(frames, dim)).split(50)), states.numpy())


def test_a_pass_gives_each_labelled_frame_once_with_its_own_window(device):
    shards = []
    for first in range(0, 240, 40):
        numbers = np.arange(first, first + 40)
        shards.append(
            LabelledShard(Frames.pack(torch.tensor(numbers)[:, None].split(10)), np.where(numbers % 5, numbers, -1))
        )
    batches = Batches(shards, Network(1, 1, 1, 1, 1), 14, device)
    windows, states = map(torch.cat, zip(*batches, strict=True))
    assert len(list(batches)) == len(batches) == 13
    assert sorted(states.tolist()) == [number for number in range(240) if number % 5]
    assert torch.equal(windows[:, :, 0].long(), torch.stack([states - 1, states, states + (states % 10 < 9)], dim=1))
    assert len(list(Batches(shards, Network(1, 1, 1, 1, 1), 16, device, most_frames=100))) == 6


def test_held_out_utterances_are_whole_and_apart():
    shard = clusters(2000, 1)
    training, held = part_of(shard, False), part_of(shard, True)
    assert ((training.states >= 0) != (held.states >= 0)).all()
    assert sorted((held.states >= 0).reshape(-1, 50).sum(1))[-3:] == [0, 50, 50]


@pytest.mark.parametrize("gaussian", [True, False])
def test_an_rbms_gradient_is_that_of_its_free_energy(device, gaussian):
    rbm = Rbm(nn.Linear(3, 4), nn.Sequential(*[nn.Identity()] * (not gaussian)), RbmOptions()).to(device)
    visible, parameters = torch.rand(5, 3, device=device), list(rbm.parameters())
    hidden = torch.tensor(list(itertools.product([0.0, 1.0], repeat=4)), device=device)
    own = (visible - rbm.visible_bias).square().sum(1) / 2 if gaussian else -visible @ rbm.visible_bias
    exact = -(-own[:, None] + rbm.layer(visible) @ hidden.T).logsumexp(1).mean()
    torch.testing.assert_close(
        torch.autograd.grad(rbm.free_energy(visible)[0], parameters), torch.autograd.grad(exact, parameters)
    )


@pytest.mark.parametrize("units", list(Units))
def test_stacked_rbms_each_learn_to_reconstruct_their_input(device, units):
    shard, network = clusters(20_000, 0.3), Network(20, 0, 2, 16, 4, units=units)
    data = shard.frames.values.to(device)
    for rbm in stacked_rbms(network, RbmOptions(gaussian_rate=0.03, rectified_rate=0.01)):
        below = [parameter.clone() for parameter in rbm.below.to(device).parameters()]
        fit(rbm, device, 1, Batches([shard], network, 32, device))
        hidden = rbm.activation(rbm.layer(data))
        assert (rbm.reconstruct(rbm.sample(hidden)) - data).square().mean() < 0.4 * data.var(0).mean()
        assert all(map(torch.equal, below, rbm.below.parameters()))
        data = hidden.detach()


@pytest.mark.parametrize("units", list(Units))
def test_training_learns_and_its_rate_ends_at_zero(device, units):
    shard = clusters(4000, 2.5)
    training, held_out = [part_of(shard, False)], [part_of(shard, True)]
    network = Network(20, 1, 2, 64, 4, units=units)
    module = CrossEntropyTraining(network, CrossEntropyOptions(rate=0.01), 20)
    fit(module, device, 5, Batches(training, network, 64, device), Batches(held_out, network, 999, device))
    ((windows, states),) = Batches(held_out, network, 999, device)
    assert nn.functional.cross_entropy(network(windows), states) < 0.7 * np.log(4)
    assert module.trainer.optimizers[0].param_groups[0]["lr"] == 0


def test_regularisation_keeps_expectations_and_ends_with_its_block(device):
    network, windows = Network(4, 1, 1, 64, 3).to(device), torch.ones(4000, 3, 4, device=device)
    regulariser, plain = Regulariser(RegularisationOptions(0.25, 0.2, 0.3)), network.encode(windows)
    with regulariser.dropping(network):
        dropped = network.encode(windows)
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    torch.testing.assert_close(dropped.mean(0), plain[0], rtol=0.06, atol=0)
    assert torch.equal(network.encode(windows), plain)
    damaged = regulariser.damaged(windows, 2)
    assert (damaged == 0).all(2).float().mean().item() == pytest.approx(0.2, abs=0.02)
    assert damaged[..., 2:].unique().tolist() == [0, 1]
    assert len(damaged[..., 0].unique()) == Regulariser.GROUPS + 1


def test_a_stride_widens_the_window_and_a_hop_repeats_scores(device):
    network, frames = (
        Network(3, 4, 1, 8, 4, stride=2, hop=2).to(device),
        Frames.pack([torch.randn(9, 3, device=device)]),
    )
    windows = frames.values[(torch.arange(9)[:, None] // 2 * 2 + torch.tensor([-4, -2, 0, 2, 4])).clamp(0, 8)]
    torch.testing.assert_close(Scorable(network, frames.values).scores(), network(windows).log_softmax(1))


def test_phone_posteriors_sum_those_of_their_states(device):
    step, frames = (
        PhonePosteriors(Network(3, 0, 1, 8, 4), 2).to(device),
        Frames.pack([torch.randn(5, 3, device=device)]),
    )
    step.phone_of_state[1:] = 1
    first = step.network(frames.values[:, None]).softmax(1)[:, 0]
    torch.testing.assert_close(step(frames).values.exp(), torch.stack([first, 1 - first], dim=1))


def test_a_hybrid_scores_posteriors_over_priors(device):
    network, frames = Network(3, 2, 2, 8, 4).to(device), Frames.pack([torch.randn(9, 3, device=device)])
    network.log_priors = log_priors([LabelledShard(frames, np.array([0, 0, 0, 0, 0, 1, 1, 2, -1]))], 4).to(device)
    priors = torch.tensor([5, 2, 1, 2], device=device) / 10
    expected = (network(frames.windows(torch.arange(9, device=device), 2)).softmax(1) / priors).log()
    torch.testing.assert_close(torch.cat(list(Scorable(network, frames.values).chunks(4))), expected)
    fast = Scorable(network.for_inference(device), frames.values).chunks(4, np.array([3, 1]))
    torch.testing.assert_close(torch.cat(list(fast)), expected[:, [3, 1]], atol=0.1, rtol=0)


def test_bottleneck_features_are_what_the_last_layers_see(device):
    network, frames = Network(3, 1, 3, 8, 4, bottleneck=2).to(device), Frames.pack([torch.randn(5, 3, device=device)])
    features = Bottleneck(network)(frames).values
    assert features.shape == (5, 2)
    torch.testing.assert_close(network.output(network.widening(features)), network(next(frames.all_windows(1))))
