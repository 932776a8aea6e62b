import numpy as np
import torch

from tedasr.search.acoustic import GivenScores, Scorable
from tedasr.search.joint import GMM_SCALE, Joint


class NextFrame:
    """Its scores are the last three values of the frame after."""

    context = 1

    def log_likelihoods(self, window, states=None):
        return GivenScores().log_likelihoods(window[2:, -3:], states)


def test_each_model_scores_its_own_part_of_the_same_frame(device):
    frames = torch.randn(10, 6, device=device)
    speech = Scorable(Joint(NextFrame(), GivenScores(), 3, 0.25), frames)
    expected = 0.75 * frames[[*range(1, 10), 9], 3:] + 0.25 * GMM_SCALE * frames[:, :3]
    torch.testing.assert_close(torch.cat(list(speech.chunks(4))), expected)
    torch.testing.assert_close(speech.scores(np.array([2, 0])), expected[:, [2, 0]])
