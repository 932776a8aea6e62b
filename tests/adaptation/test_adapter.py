import numpy as np
import pytest
import torch

from tedasr.adaptation import cmllr
from tedasr.adaptation.regression_tree import grow_regression_tree
from tedasr.features.frames import Frames
from tedasr.hmm.tree import monophone_tree
from tedasr.recipes.adapter import AdaptationOptions, Adapter
from tedasr.search.lattice import Lattice
from tedasr.search.transitions import STATE_SHIFT
from tests.gmm.known import draw, random_gmm

DIM, FRAMES_EACH = 4, 1000


def likeliest_states(utterance):
    """A lattice of one path."""
    states = utterance.scores().argmax(1).int().cpu().numpy()
    nodes, nothing = np.arange(len(states) + 1, dtype=np.int32), np.zeros(len(states), np.float32)
    ends = np.where(nodes == len(states), 0, np.inf).astype(np.float32)
    return Lattice(nodes[:-1], nodes[1:], states << STATE_SHIFT, 0 * states, nothing, nothing, nodes, ends, True)


@pytest.mark.parametrize(
    ("options", "mllr", "seconds_heard"),
    [
        (AdaptationOptions(), False, [120, 240]),
        (AdaptationOptions(), True, [120, 480]),
        (AdaptationOptions(passes=1), False, [240]),
        (AdaptationOptions(passes=3, seconds=1000), False, [120, 120, 480]),
        (AdaptationOptions(seconds=60), True, [60, 60]),
    ],
)
def test_all_of_a_long_talk_is_adapted_from_a_sample(device, options, mllr, seconds_heard):
    tree, heard = monophone_tree(np.full(20, 2, np.int32)), []
    gmm = random_gmm([1] * 40, DIM, device, spread=6)
    frames = draw(gmm, 48 * FRAMES_EACH)[0].float()
    frames = frames[torch.randperm(len(frames))]
    distorted = cmllr.apply(torch.eye(DIM, DIM + 1) + 0.05 * torch.randn(DIM, DIM + 1), frames)

    def search(speech, _):
        heard.append(sum(len(each.frames) for each in speech) / 100)
        return map(likeliest_states, speech)

    adapter = Adapter(tree, options, gmm, gmm, gmm, None, [], grow_regression_tree(gmm) if mllr else None)
    adapted = torch.cat(
        [each.frames for each in adapter.adapt(gmm, [Frames.pack(distorted.split(FRAMES_EACH))], search)]
    )
    assert heard == seconds_heard
    assert (adapted - frames).norm() < 0.3 * (distorted - frames).norm()
