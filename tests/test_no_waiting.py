"""The inner loops never wait for a GPU. Torch's meta device holds no values, so reading one there is an error."""

import numpy as np
import pytest
import torch

from tedasr.adaptation import cmllr
from tedasr.adaptation.talk import Talk
from tedasr.features.chain import CepstrumKind, FeatureOptions, front_end
from tedasr.features.frames import Frames
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import group_by_state
from tedasr.gmm.update import maximisation
from tedasr.lm.rnn import RnnLm
from tedasr.lm.rnn_training import log_probabilities
from tedasr.neural.network import Network
from tedasr.search.acoustic import Scorable
from tedasr.search.posteriors import StatePosteriors

META = torch.device("meta")


@pytest.fixture
def talk():
    states = np.arange(300, dtype=np.int32) % 5
    return Talk(torch.empty(300, 4, device=META), group_by_state(StatePosteriors.certain(states), META))


@pytest.mark.parametrize("kind", list(CepstrumKind))
def test_features(kind):
    samples = Frames.pack([torch.empty(16_000, 1), torch.empty(8000, 1)]).to(META)
    assert front_end(FeatureOptions(kind)).to(META)(samples).values.shape == (150, 39)


def test_an_em_iteration_and_cmllr(talk):
    flat = Gmm.flat(5, talk.frames)
    gmm = maximisation(flat, talk.statistics(flat))
    assert cmllr.adapt_talks(gmm, [talk])[0].frames.is_meta


def test_scores(talk):
    for model in (Gmm.flat(5, talk.frames), Network(4, 2, 3, 8, 5, normalised=True, rank=4).to(META).eval()):
        assert Scorable(model, talk.frames).scores().shape == (300, 5)
        assert Scorable(model, talk.frames).scores(np.array([1, 3])).shape == (300, 2)


def test_the_recurrent_model():
    network = RnnLm(list(map(str, range(1500))), 1, 1500, 8).to(META)
    assert log_probabilities(network, torch.tensor([[0], [7], [1200], [1]]))[0].shape == (3,)
