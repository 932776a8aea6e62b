"""Utterances for a recording that comes without segments."""

import numpy as np

from tedasr.corpus.audio import SAMPLE_RATE, read_samples
from tedasr.corpus.types import Recording, Utterance

SHORTEST, LONGEST = 10.0, 30.0
STEP = 0.01
PAUSE_STEPS = 30
FAINTEST = 2.0**-14  # two steps of 16-bit audio; with their mean removed, such frames would look like average speech


def cut_at_pauses(recording: Recording) -> list[Utterance]:
    """Pieces of SHORTEST to LONGEST seconds, each ending where it is quietest. Only digital silence is left out."""
    pieces, start = [], 0.0
    while start < recording.seconds:
        end = recording.seconds
        if end - start > LONGEST:
            end = _quietest(Utterance(recording, start + SHORTEST, min(start + LONGEST, end - SHORTEST / 2), ""))
        pieces.append(Utterance(recording, start, end, str(recording.path)))
        start = end
    heard = zip(pieces, read_samples(pieces), strict=True)
    return [piece for piece, samples in heard if len(samples) and np.ptp(samples) > FAINTEST]


def _quietest(stretch: Utterance) -> float:
    (samples,) = read_samples([stretch])
    step = round(STEP * SAMPLE_RATE)
    if len(samples) < PAUSE_STEPS * step:  # the file is shorter than its header says
        return stretch.end
    energy = samples[: len(samples) // step * step].reshape(-1, step).var(axis=1)
    loudness = np.convolve(np.log(energy + 1e-10), np.ones(PAUSE_STEPS), "valid")
    return round(stretch.start + STEP * (int(loudness.argmin()) + PAUSE_STEPS / 2), 2)
