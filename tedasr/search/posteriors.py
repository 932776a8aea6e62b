"""Forward-backward on a lattice: how much each frame belongs to each tied state, and how much more it should."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from tedasr.search.lattice import Lattice
from tedasr.search.transitions import tied_states

NEGLIGIBLE = 1e-3


class StatePosteriors(NamedTuple):
    """A sparse [frames, tied states] matrix of weights, sorted by frame."""

    frames: np.ndarray  # int64
    states: np.ndarray  # int32
    weights: np.ndarray  # float32

    @classmethod
    def certain(cls, states: np.ndarray) -> "StatePosteriors":
        """From each frame's one state. A negative state leaves its frame out."""
        frames = np.flatnonzero(states >= 0)
        return cls(frames, states[frames], np.ones(len(frames), np.float32))

    @classmethod
    def pack(cls, utterances: Sequence["StatePosteriors"], offsets: np.ndarray) -> "StatePosteriors":
        moved = (part._replace(frames=part.frames + offset) for part, offset in zip(utterances, offsets, strict=False))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def scaled(self, factors: np.ndarray) -> "StatePosteriors":
        """Each weight times its factor, less those that become negligible or negative."""
        weights = (self.weights * factors).astype(np.float32)
        kept = weights > NEGLIGIBLE
        return StatePosteriors(self.frames[kept], self.states[kept], weights[kept])


def state_posteriors(lattice: Lattice, acoustic_scale: float) -> StatePosteriors:
    posteriors, _, _ = _sweep(lattice, acoustic_scale, np.zeros(len(lattice.sources), np.float32))
    return _significant(*_by_frame_and_state(lattice, posteriors))


def accuracy_gradient(lattice: Lattice, acoustic_scale: float, accuracies: np.ndarray) -> tuple[StatePosteriors, float]:
    """The expected sum of the arcs' accuracies, second; and first, its derivative by each scaled log-likelihood.

    That is γ (c - c̄), where c is the mean accuracy of the paths through an arc, and c̄ that of all.
    """
    posteriors, through, expected = _sweep(lattice, acoustic_scale, accuracies.astype(np.float32))
    return _significant(*_by_frame_and_state(lattice, posteriors * (through - expected))), expected


def reference_gradient(
    lattice: Lattice, acoustic_scale: float, accuracies: np.ndarray, reference: np.ndarray
) -> tuple[StatePosteriors, float]:
    """As `accuracy_gradient`, but the derivative is that of the log-posterior of the `reference` states: δ - γ.

    A frame whose reference state is not in the lattice is left out, because its gradient would never fall.
    """
    posteriors, _, expected = _sweep(lattice, acoustic_scale, accuracies.astype(np.float32))
    frames, states, sums = _by_frame_and_state(lattice, posteriors)
    right = states == reference[frames]
    contested = np.bincount(frames[right], minlength=len(reference))[frames]
    return _significant(frames, states, (right - sums) * contested), expected


def _sweep(lattice: Lattice, scale: float, accuracies: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    return _forward_backward(lattice.sources, lattice.targets, lattice.costs(scale), lattice.final_costs, accuracies)


def _by_frame_and_state(lattice: Lattice, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return _merge(lattice.node_frames[lattice.sources], tied_states(lattice.transitions), weights)


def _significant(frames: np.ndarray, states: np.ndarray, sums: np.ndarray) -> StatePosteriors:
    kept = np.abs(sums) > NEGLIGIBLE
    return StatePosteriors(frames[kept], states[kept], sums[kept].astype(np.float32))


@njit(nogil=True, cache=True)
def _forward_backward(
    sources: np.ndarray, targets: np.ndarray, costs: np.ndarray, final_costs: np.ndarray, accuracies: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each arc's posterior, the mean accuracy of the paths through it, and that of all paths.

    The backward pass gives each arc its probability once its source is reached, so the forward one needs no logarithms.
    """
    log_beta = -final_costs.astype(np.float64)
    ahead, choices = np.zeros(len(final_costs)), np.empty(len(costs))
    end = len(costs)
    while end:
        node, start = sources[end - 1], end
        peak = -1e300
        while start and sources[start - 1] == node:
            start -= 1
            choices[start] = log_beta[targets[start]] - costs[start]
            peak = max(peak, choices[start])
        total = 1e-300
        for arc in range(start, end):
            choices[arc] = math.exp(choices[arc] - peak)
            total += choices[arc]
        for arc in range(start, end):
            choices[arc] /= total
            ahead[node] += choices[arc] * (accuracies[arc] + ahead[targets[arc]])
        log_beta[node], end = peak + math.log(total), start

    reached, behind = np.zeros(len(final_costs)), np.zeros(len(final_costs))
    reached[0] = 1
    through = np.empty(len(costs))
    for arc in range(len(costs)):
        source, target = sources[arc], targets[arc]
        so_far = behind[source] / max(reached[source], 1e-300) + accuracies[arc]
        choices[arc] *= reached[source]
        reached[target] += choices[arc]
        behind[target] += choices[arc] * so_far
        through[arc] = so_far + ahead[target]
    return choices, through, ahead[0]


@njit(nogil=True, cache=True)
def _merge(frames: np.ndarray, states: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add up the weights of each state within each frame."""
    merged_frames, merged_states = np.empty(len(frames), np.int64), np.empty_like(states)
    sums, place_of_state = np.zeros(len(frames)), np.full(states.max() + 1, -1)
    count = 0
    for arc in range(len(frames)):
        place = place_of_state[states[arc]]
        if place < 0 or merged_frames[place] != frames[arc]:
            place = place_of_state[states[arc]] = count
            merged_frames[count], merged_states[count] = frames[arc], states[arc]
            count += 1
        sums[place] += weights[arc]
    return merged_frames[:count], merged_states[:count], sums[:count]
