"""The shape of each phone's HMM."""

from dataclasses import dataclass

import numpy as np

from tedasr.text.lexicon import NON_SPEECH_PHONES, SHORT_PAUSE


@dataclass
class Topology:
    """Left-to-right chains, with a loop on each state. The short pause has one."""

    speech_states: int = 3
    non_speech_states: int = 5

    def lengths(self, phones: int) -> np.ndarray:
        """The number of states of each phone."""
        lengths = np.full(phones, self.speech_states, np.int32)
        lengths[: len(NON_SPEECH_PHONES)] = self.non_speech_states
        lengths[SHORT_PAUSE] = 1
        return lengths
