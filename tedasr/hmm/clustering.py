"""Growing the tree: always the split that gains most likelihood."""

import heapq
from typing import NamedTuple

import numpy as np

from tedasr.hmm.moments import ContextMoments, log_likelihood, variance_floor
from tedasr.hmm.questions import phone_questions, position_questions
from tedasr.hmm.tree import LEAF, LEFT, POSITION, RIGHT, Tree, monophone_tree


class _Split(NamedTuple):
    loss: float  # the gain, negated for the heap
    node: int
    question: int
    members: np.ndarray


def grow_tree(seen: ContextMoments, lengths: np.ndarray, states: int, min_frames: int) -> Tree:
    """A tree of at most `states` leaves, split only where both sides keep `min_frames`. Non-speech is not split."""
    stump = monophone_tree(lengths)
    splitter = _Splitter(seen, stump, min_frames)
    asks, answers, children = list(stump.asks), list(stump.answers), list(stump.children)
    root_of_node = list(range(stump.num_states))
    roots = stump.roots[seen.contexts[:, 0], seen.contexts[:, 1]]
    queue: list[_Split] = []
    for root in np.flatnonzero(stump.is_speech):
        splitter.offer(queue, int(root), np.flatnonzero(roots == root))

    for _ in range(states - stump.num_states):
        if not queue:
            break
        _, node, question, members = heapq.heappop(queue)
        asks[node], answers[node], children[node] = splitter.asks[question], splitter.answers[question], len(asks)
        yes = answers[node][splitter.values[members, asks[node]]]
        for side in (members[~yes], members[yes]):
            splitter.offer(queue, len(asks), side)
            asks.append(LEAF)
            answers.append(np.zeros_like(answers[0]))
            children.append(0)
            root_of_node.append(root_of_node[node])

    leaves = np.flatnonzero(np.array(asks) == LEAF)
    leaves = leaves[np.argsort(np.array(root_of_node)[leaves], kind="stable")]
    numbered = np.array(children, np.int32)
    numbered[leaves] = np.arange(len(leaves))
    owners = np.array(root_of_node)[leaves]
    nodes = (np.array(asks, np.int32), np.stack(answers), numbered)
    return Tree(lengths, stump.roots, *nodes, stump.phones[owners], stump.hmm_states[owners])


class _Splitter:
    """Tries every question on a set of contexts at once."""

    def __init__(self, seen: ContextMoments, stump: Tree, min_frames: int) -> None:
        width = stump.answers.shape[1]
        phones, positions = phone_questions(seen, stump.lengths, width), position_questions(width)
        self.answers = np.concatenate([phones, phones, positions])
        self.asks = np.repeat([LEFT, RIGHT, POSITION], [len(phones), len(phones), len(positions)])
        self.values = seen.contexts[:, 2:]
        self.says_yes = self.answers[np.arange(len(self.asks)), self.values[:, self.asks]]  # [contexts, questions]
        # Single precision is enough to rank questions, and halves the time.
        self.moments = seen.moments.astype(np.float32)
        self.floor = variance_floor(seen.moments).astype(np.float32)
        self.min_frames = max(min_frames, 1)

    def offer(self, queue: list[_Split], node: int, members: np.ndarray) -> None:
        """Queue the node's best split, if it has one."""
        moments = self.moments[members]
        total = moments.sum(0)
        if total[0] < 2 * self.min_frames:
            return
        yes = self.says_yes[members].T.astype(np.float32) @ moments
        allowed = np.flatnonzero((yes[:, 0] >= self.min_frames) & (total[0] - yes[:, 0] >= self.min_frames))
        if len(allowed):
            split = log_likelihood(yes[allowed], self.floor) + log_likelihood(total - yes[allowed], self.floor)
            gain = float(split.max() - log_likelihood(total, self.floor))
            if gain > 0:
                heapq.heappush(queue, _Split(-gain, node, int(allowed[split.argmax()]), members))
