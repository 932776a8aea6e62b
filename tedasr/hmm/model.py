"""The HMMs without their output distributions: a tree, and each tied state's chance of staying."""

from dataclasses import dataclass

import numpy as np

from tedasr.hmm.contexts import UNALIGNED
from tedasr.hmm.tree import Tree
from tedasr.search.transitions import FORWARD, tied_states

# Transitions are acoustic knowledge, so they are scaled down in a graph, as the log-likelihoods are in the search.
TRANSITION_SCALE = 0.2
LEAST_PROBABILITY = 0.01


@dataclass(frozen=True)
class Hmm:
    tree: Tree
    loop_probabilities: np.ndarray  # [tied states]

    @classmethod
    def untrained(cls, tree: Tree) -> "Hmm":
        return cls(tree, np.full(tree.num_states, 0.75))

    def transition_costs(self) -> np.ndarray:
        """float32 [tied states, 2]: of a loop, and of a visit. A visit pays on entry for the exit that must follow."""
        probabilities = np.stack([self.loop_probabilities, 1 - self.loop_probabilities], axis=1)
        return (-TRANSITION_SCALE * np.log(probabilities)).astype(np.float32)

    def reestimated(self, counts: np.ndarray) -> "Hmm":
        """The maximum-likelihood transitions, from `count_transitions`. An unseen state keeps its own."""
        frames = counts.sum(1)
        loops = np.where(frames > 0, counts[:, 0] / np.maximum(frames, 1), self.loop_probabilities)
        return Hmm(self.tree, loops.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


def count_transitions(alignment: np.ndarray, states: int) -> np.ndarray:
    """[tied states, 2]: the frames that loop in each, and those that enter it."""
    aligned = alignment[alignment != UNALIGNED]
    return np.bincount(2 * tied_states(aligned) + (aligned & FORWARD), minlength=2 * states).reshape(states, 2)
