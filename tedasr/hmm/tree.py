"""The phonetic decision tree, which gives each HMM state in each context its tied state."""

from typing import NamedTuple

import numpy as np
from numba import njit

from tedasr.bounds import require_indices
from tedasr.search.transitions import POSITIONS
from tedasr.text.lexicon import NON_SPEECH_PHONES

LEFT, RIGHT, POSITION = 0, 1, 2  # what a node can ask about
LEAF = -1


class Tree(NamedTuple):
    """One root for each state of each phone, so a tied state never spans two of them."""

    lengths: np.ndarray  # int32 [phones]: the states in each phone's HMM
    roots: np.ndarray  # int32 [phones, most states]
    asks: np.ndarray  # int32 [nodes]: LEFT, RIGHT, POSITION or LEAF
    answers: np.ndarray  # bool [nodes, values]: the phones or positions for which the answer is yes
    children: np.ndarray  # int32 [nodes]: the child for no, which that for yes follows; a leaf's tied state
    phones: np.ndarray  # int32 [tied states]
    hmm_states: np.ndarray  # int32 [tied states]

    @property
    def num_states(self) -> int:
        return len(self.phones)

    @property
    def is_speech(self) -> np.ndarray:
        """bool [tied states]"""
        return self.phones >= len(NON_SPEECH_PHONES)

    def checked(self) -> "Tree":
        phones, nodes, leaves = len(self.lengths), len(self.asks), self.asks == LEAF
        shapes = self.answers.shape[0], len(self.children), len(self.roots), len(self.hmm_states)
        if shapes != (nodes, nodes, phones, self.num_states) or self.answers.shape[1] < max(phones, POSITIONS):
            raise ValueError("its tree's arrays do not fit together")
        require_indices("HMMs' lengths", self.lengths, self.roots.shape[1] + 1, 1)
        require_indices("tree's roots", self.roots, nodes)
        require_indices("tree's leaves", self.children[leaves], self.num_states)
        require_indices("tree's children", self.children[~leaves], nodes - 1)
        require_indices("tree's steps", (self.children - np.arange(nodes))[~leaves], nodes, 1)
        require_indices("states' phones", self.phones, phones)
        return self._replace(answers=self.answers != 0)


def monophone_tree(lengths: np.ndarray) -> Tree:
    """The tree that asks nothing."""
    phones, hmm_states = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
    states = np.arange(len(phones), dtype=np.int32)
    roots = np.zeros((len(lengths), lengths.max()), np.int32)
    roots[phones, hmm_states] = states
    asks, answers = np.full_like(states, LEAF), np.zeros((len(states), max(len(lengths), POSITIONS)), bool)
    return Tree(lengths, roots, asks, answers, states, phones.astype(np.int32), hmm_states.astype(np.int32))


@njit(inline="always")
def tied_state(tree: Tree, phone: int, hmm_state: int, left: int, right: int, position: int) -> int:
    node = tree.roots[phone, hmm_state]
    while tree.asks[node] != LEAF:
        value = left if tree.asks[node] == LEFT else right if tree.asks[node] == RIGHT else position
        node = tree.children[node] + tree.answers[node, value]
    return tree.children[node]


@njit(nogil=True, cache=True)
def tied_states_of(tree: Tree, contexts: np.ndarray) -> np.ndarray:
    """`tied_state` for each row of phone, HMM state, left phone, right phone and position."""
    states = np.empty(len(contexts), np.int32)
    for index, row in enumerate(contexts):
        states[index] = tied_state(tree, row[0], row[1], row[2], row[3], row[4])
    return states
