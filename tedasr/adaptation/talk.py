"""What adaptation knows of a talk."""

from typing import NamedTuple

import numpy as np
import torch

from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Blocks, Statistics, expectation, group_by_state
from tedasr.hmm.tree import Tree
from tedasr.search.posteriors import StatePosteriors

NON_SPEECH_WEIGHT = 0.01


class Talk(NamedTuple):
    """Its frames, and the states that a transcript or a first pass gives them."""

    frames: torch.Tensor
    blocks: Blocks

    @classmethod
    def of_speech(cls, frames: torch.Tensor, posteriors: StatePosteriors, tree: Tree) -> "Talk":
        """Silence says nothing of a speaker, and would draw a transform to itself, so it is weighted down."""
        weighted = posteriors.scaled(np.where(tree.is_speech, 1, NON_SPEECH_WEIGHT)[posteriors.states])
        return cls(frames, group_by_state(weighted, frames.device))

    def statistics(self, gmm: Gmm) -> Statistics:
        return expectation(gmm, self.frames, self.blocks)
