"""A recurrent model's costs for lattices. Each node carries the whole sentence of the best path into it."""

from collections.abc import Sequence

import numpy as np
import torch
from numba import int64, njit

from tedasr.features.frames import sent
from tedasr.lm.ngrams import END_ID, START_ID, UNKNOWN_ID
from tedasr.lm.rnn import RnnLm
from tedasr.rescoring.ngram import LmCosts
from tedasr.search.graph import NO_WORD
from tedasr.search.word_lattice import Weights, WordLattice


class RnnScorer:
    def __init__(self, network: RnnLm, labels: Sequence[str]) -> None:
        self.network = network
        ids = {word: number for number, word in enumerate(network.vocabulary)}
        self._ids = np.array([ids.get(label, UNKNOWN_ID) for label in labels])

    def __call__(self, lattices: Sequence[WordLattice], ngrams: Sequence[LmCosts], weights: Weights) -> list[LmCosts]:
        """The histories of all the lattices form one tree. A word that the network lacks keeps its n-gram cost."""
        offsets = np.cumsum([0, *(len(lattice.final_costs) for lattice in lattices)])
        sources, targets = (
            np.concatenate(
                [getattr(lattice, ends) + offset for lattice, offset in zip(lattices, offsets, strict=False)]
            )
            for ends in ("sources", "targets")
        )
        labels = np.concatenate([lattice.words for lattice in lattices])
        costs = np.concatenate([lattice.costs(weights) for lattice in lattices])
        words = np.where(labels == NO_WORD, -1, self._ids[labels])
        history_of_node, parents, last_words, depths = _history_tree(sources, targets, words, costs, offsets[-1])

        asked = np.flatnonzero(words > UNKNOWN_ID)
        finals = np.flatnonzero(np.isfinite(np.concatenate([lattice.final_costs for lattice in lattices])))
        histories = history_of_node[np.r_[sources[asked], finals]]
        logs = self._ask(parents, last_words, depths, histories, np.r_[words[asked], np.full(len(finals), END_ID)])
        arcs, ends = (np.concatenate(column) for column in zip(*ngrams, strict=True))
        arcs[asked], ends[finals] = -logs[: len(asked)], -logs[len(asked) :]
        arc_offsets = np.cumsum([len(lattice.words) for lattice in lattices[:-1]], dtype=int)
        return list(map(LmCosts, np.split(arcs, arc_offsets), np.split(ends, offsets[1:-1])))

    @torch.no_grad()
    def _ask(
        self, parents: np.ndarray, last_words: np.ndarray, depths: np.ndarray, histories: np.ndarray, words: np.ndarray
    ) -> np.ndarray:
        """Each word's log-probability after its history. The tree is walked a depth at a time."""
        place, state, answers = np.zeros(len(parents), np.int64), None, []
        for depth in range(depths.max() + 1):
            level, asked = np.flatnonzero(depths == depth), np.flatnonzero(depths[histories] == depth)
            place[level] = np.arange(len(level))
            before = sent(place[parents[level]], self.network.factors.device)
            inputs, rows, wanted = map(torch.from_numpy, (last_words[level], place[histories[asked]], words[asked]))
            outputs, state = self.network.read(inputs[None], state and (state[0][:, before], state[1][:, before]))
            answers.append(self.network.log_probabilities(outputs[0], wanted, rows))
        logs = np.empty(len(words))
        logs[depths[histories].argsort(kind="stable")] = torch.cat(answers).cpu().numpy()
        return logs


@njit(nogil=True, cache=True)
def _history_tree(
    sources: np.ndarray, targets: np.ndarray, words: np.ndarray, costs: np.ndarray, nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each node's history; and each history's parent, last word and length. History 0 starts every sentence."""
    best_arc, so_far = np.full(nodes, -1), np.zeros(nodes)
    for arc in range(len(sources)):
        if best_arc[targets[arc]] < 0 or so_far[sources[arc]] + costs[arc] < so_far[targets[arc]]:
            best_arc[targets[arc]], so_far[targets[arc]] = arc, so_far[sources[arc]] + costs[arc]
    history_of_node, history_of_key = np.zeros(nodes, np.int64), {int64(-1): int64(0)}
    parents, last_words, depths = (
        np.zeros(nodes + 1, np.int64),
        np.full(nodes + 1, START_ID),
        np.zeros(nodes + 1, np.int64),
    )
    for node in np.flatnonzero(best_arc >= 0):
        history, word = history_of_node[sources[best_arc[node]]], words[best_arc[node]]
        if word >= 0:
            longer = history_of_key.setdefault(history << 32 | word, len(history_of_key))
            parents[longer], last_words[longer], depths[longer] = history, word, depths[history] + 1
            history = longer
        history_of_node[node] = history
    count = len(history_of_key)
    return history_of_node, parents[:count], last_words[:count], depths[:count]
