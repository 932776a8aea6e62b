import copy

import numpy as np
import pytest
import torch

from tedasr.hmm.model import Hmm
from tedasr.hmm.tree import monophone_tree
from tedasr.neural import replay
from tedasr.neural.batches import Batches
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining
from tedasr.neural.lattice_free import RUN, LatticeFreeOptions, LatticeFreeTraining, StateBigram
from tedasr.neural.network import Network, Units
from tedasr.neural.rbm import RbmOptions, stacked_rbms
from tedasr.neural.regularisation import RegularisationOptions
from tests.conftest import NO_GPU
from tests.neural.test_networks import clusters, fit

pytestmark = [pytest.mark.cuda, NO_GPU]
CUDA = torch.device("cuda")
OPTIONS = CrossEntropyOptions(regularisation=RegularisationOptions(0.1, 0.1, 0.2))


def lattice_free(network, shard):
    hmm = Hmm(monophone_tree(np.ones(4, np.int32)), np.full(4, 0.5))
    bigram = StateBigram.estimate([shard.states], hmm, CUDA)
    return LatticeFreeTraining(network, OPTIONS, 20, bigram, LatticeFreeOptions())


@pytest.mark.parametrize(
    "module_of",
    [
        lambda network, _: CrossEntropyTraining(network, OPTIONS, 20),
        lambda network, _: list(stacked_rbms(network, RbmOptions()))[1],
        lattice_free,
    ],
)
def test_replayed_steps_train_the_weights_that_plain_ones_do(module_of, monkeypatch):
    shard, start = clusters(4050, 1.0), Network(20, 1, 2, 32, 4, units=Units.rectified, normalised=True)
    replays, launch = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(launch(graph)))

    def change():
        torch.manual_seed(0)
        module = module_of(network := copy.deepcopy(start), shard)
        before = torch.cat([each.flatten() for each in network.parameters()])
        fit(module, CUDA, 2, Batches([shard], network, 4 * RUN, CUDA, run=RUN))
        return torch.cat([each.flatten().cpu() for each in network.parameters()]) - before

    replayed = change()
    monkeypatch.setattr(replay, "STEPS_BEFORE_RECORDING", None)
    plain = change()
    assert len(replays) == 2 * 14 - 3  # the last batch of an epoch is larger
    assert (replayed - plain).norm() < 0.05 * plain.norm()
