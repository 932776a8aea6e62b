"""The accuracy that minimum phone error training maximises."""

import numpy as np

from tedasr.hmm.tree import Tree
from tedasr.search.lattice import Lattice
from tedasr.search.transitions import tied_states


def phone_accuracies(lattice: Lattice, alignment: np.ndarray, tree: Tree) -> np.ndarray:
    """[arcs]: whether each is in the phone that the reference has in its frame. All non-speech is one phone."""
    phones = np.where(tree.is_speech, tree.phones, 0)
    return (
        phones[tied_states(lattice.transitions)] == phones[tied_states(alignment)][lattice.node_frames[lattice.sources]]
    )
