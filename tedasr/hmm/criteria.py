"""Sequence-discriminative criteria: how each frame's log-likelihoods should move, given a lattice of rivals."""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from tedasr.hmm.tree import Tree
from tedasr.search.lattice import Lattice
from tedasr.search.posteriors import StatePosteriors, accuracy_gradient, reference_gradient
from tedasr.search.transitions import tied_states


class Criterion(StrEnum):
    mpe = "mpe"  # minimum phone error: the expected number of frames in the right phone
    smbr = "smbr"  # state-level minimum Bayes risk: the same for tied states
    mmi = "mmi"  # the reference's log-posterior, among rivals that are boosted by their errors


def sequence_gradient(
    criterion: Criterion, lattice: Lattice, alignment: np.ndarray, tree: Tree, acoustic_scale: float, boost: float
) -> tuple[StatePosteriors, float]:
    """The criterion's derivative by each scaled log-likelihood, and the expected frames that are right."""
    if criterion == Criterion.smbr:
        accuracies = _same(np.where(tree.is_speech, np.arange(tree.num_states), -1), lattice, alignment)
    else:
        accuracies = phone_accuracies(lattice, alignment, tree)
    if criterion != Criterion.mmi:
        return accuracy_gradient(lattice, acoustic_scale, accuracies)
    boosted = replace(lattice, graph_costs=lattice.graph_costs - np.float32(boost) * ~accuracies)
    return reference_gradient(boosted, acoustic_scale, accuracies, tied_states(alignment))


def phone_accuracies(lattice: Lattice, alignment: np.ndarray, tree: Tree) -> np.ndarray:
    """[arcs]: whether each is in the phone that the reference has in its frame. All non-speech is one phone."""
    return _same(np.where(tree.is_speech, tree.phones, 0), lattice, alignment)


def _same(classes: np.ndarray, lattice: Lattice, alignment: np.ndarray) -> np.ndarray:
    reference = classes[tied_states(alignment)][lattice.node_frames[lattice.sources]]
    return classes[tied_states(lattice.transitions)] == reference
