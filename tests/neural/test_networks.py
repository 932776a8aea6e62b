import itertools

import numpy as np
import pytest
import torch
from lightning import Callback, Trainer
from torch import nn

from tedasr.features.frames import Frames
from tedasr.neural.batches import Batches, LabelledShard, split_held_out
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining, log_priors
from tedasr.neural.network import Bottleneck, Network
from tedasr.neural.precision import fastest_dtype
from tedasr.neural.rbm import Rbm, RbmOptions, stacked_rbms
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
    for first in range(0, 600, 100):
        numbers = np.arange(first, first + 100)
        shards.append(
            LabelledShard(Frames.pack(torch.tensor(numbers)[:, None].split(10)), np.where(numbers % 5, numbers, -1))
        )
    batches = Batches(shards, 1, 14, device)
    windows, states = map(torch.cat, zip(*batches, strict=True))
    assert len(list(batches)) == len(batches) == 34
    assert sorted(states.tolist()) == [number for number in range(600) if number % 5]
    assert torch.equal(windows[:, :, 0], torch.stack([states - 1, states, states + (states % 10 < 9)], dim=1))
    assert len(list(Batches(shards, 1, 16, device, most_frames=100))) == 6


def test_held_out_utterances_are_whole_and_apart():
    shard = clusters(2000, 1)
    (training,), (held,) = split_held_out([shard])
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


def test_stacked_rbms_each_learn_to_reconstruct_their_input(device):
    shard, network = clusters(20_000, 0.3), Network(20, 0, 2, 16, 4)
    data = shard.frames.values.to(device)
    for rbm in stacked_rbms(network, RbmOptions(gaussian_rate=0.03)):
        below = [parameter.clone() for parameter in rbm.below.to(device).parameters()]
        fit(rbm, device, 1, Batches([shard], 0, 32, device))
        hidden = rbm.layer(data).sigmoid()
        assert (rbm.reconstruct(hidden.bernoulli()) - data).square().mean() < 0.4 * data.var(0).mean()
        assert all(map(torch.equal, below, rbm.below.parameters()))
        data = hidden.detach()


def test_training_halves_its_rate_stops_and_keeps_its_best_epoch(device):
    training, held_out = split_held_out([clusters(4000, 2.5)])
    module, history = CrossEntropyTraining(Network(20, 1, 2, 64, 4), CrossEntropyOptions(rate=0.01)), []

    class Record(Callback):
        def on_validation_end(self, trainer, module):
            history.append(
                (float(trainer.callback_metrics["held_out_loss"]), trainer.optimizers[0].param_groups[0]["lr"])
            )

    fit(module, device, 30, Batches(training, 1, 64, device), Batches(held_out, 1, 999, device), callbacks=[Record()])
    losses, rates = zip(*history, strict=True)
    assert len(history) < 30
    assert rates[0] == 0.01
    assert rates[-1] == rates[-2] / 2
    ((windows, states),) = Batches(held_out, 1, 999, device)
    assert nn.functional.cross_entropy(module.network(windows), states).item() == pytest.approx(min(losses), abs=0.01)
    assert min(losses) < 0.7 * np.log(4)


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
