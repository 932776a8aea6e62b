"""The triphone contexts in an alignment."""

import numpy as np

from tedasr.hmm.tree import Tree, tied_states_of
from tedasr.search.transitions import FORWARD, positions, starts_phone, tied_states, with_tied_states
from tedasr.text.lexicon import SILENCE

UNALIGNED = -1  # the transition id of each frame of an utterance that was left out


def visits(tree: Tree, alignment: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stays in HMM states of packed utterances, which silence surrounds.

    Returns [visits, 5] of phone, HMM state, left phone, right phone and position; and each aligned frame's visit.
    """
    aligned = alignment != UNALIGNED
    enters = aligned & (alignment & FORWARD > 0)
    frames = np.flatnonzero(enters)
    entries = alignment[frames]
    states, new_phone = tied_states(entries), starts_phone(entries)
    phones = tree.phones[states[new_phone]]
    opens_utterance = np.isin(frames[new_phone], offsets)
    left = np.where(opens_utterance, SILENCE, np.roll(phones, 1))
    right = np.where(np.roll(opens_utterance, -1), SILENCE, np.roll(phones, -1))
    phone = np.cumsum(new_phone) - 1
    columns = (phones[phone], tree.hmm_states[states], left[phone], right[phone], positions(entries))
    return np.stack(columns, axis=1).astype(np.int32), np.cumsum(enters[aligned]) - 1


def convert_alignment(alignment: np.ndarray, offsets: np.ndarray, old: Tree, new: Tree) -> np.ndarray:
    """The same path, in the tied states of another tree over the same topology."""
    contexts, visit = visits(old, alignment, offsets)
    converted, aligned = alignment.copy(), alignment != UNALIGNED
    converted[aligned] = with_tied_states(alignment[aligned], tied_states_of(new, contexts)[visit])
    return converted
