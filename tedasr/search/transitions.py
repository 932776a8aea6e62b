"""Transition ids: what an arc says about the frame that it consumes.

    bits 5 and up   the tied state, which belongs to one HMM state of one phone
    bits 2 to 4     the phone's position in its word
    bit 1           the HMM state is its phone's first
    bit 0           the frame enters the state (forward), and does not stay in it (loop)

So word and phone times are read from the ids alone, and the search finds a score by a shift.
"""

import numpy as np

FORWARD = 1
FIRST_STATE = 2
POSITION_SHIFT = 2
STATE_SHIFT = 5

# A silence between words has the bit of FIRST, because it too ends the word before it.
INSIDE, FIRST, LAST, ONLY, BETWEEN = 0, 1, 2, 3, 5
POSITIONS = 8


def tied_states(transitions: np.ndarray) -> np.ndarray:
    return transitions >> STATE_SHIFT


def positions(transitions: np.ndarray) -> np.ndarray:
    return (transitions >> POSITION_SHIFT) & (POSITIONS - 1)


def with_tied_states(transitions: np.ndarray, states: np.ndarray) -> np.ndarray:
    return (transitions & ((1 << STATE_SHIFT) - 1) | states << STATE_SHIFT).astype(np.int32)


def starts_phone(transitions: np.ndarray) -> np.ndarray:
    return _has(transitions, FORWARD | FIRST_STATE)


def starts_word_or_silence(transitions: np.ndarray) -> np.ndarray:
    return _has(transitions, FORWARD | FIRST_STATE | FIRST << POSITION_SHIFT)


def _has(transitions: np.ndarray, bits: int) -> np.ndarray:
    return transitions & bits == bits
