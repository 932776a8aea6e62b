"""One pass over a recording, a block at a time, which keeps the little that segmentation needs of it."""

from typing import NamedTuple

import numpy as np
import torch

from tedasr.corpus.types import Recording, Utterance
from tedasr.diarization.detector import STEP, shipped_detector
from tedasr.features.chain import samples_of
from tedasr.threads import thread_map

STEP_SECONDS = STEP / 100
BLOCK_STEPS, OVERLAP_STEPS = 2400, 40
COEFFICIENTS = 20


class Survey(NamedTuple):
    cepstra: np.ndarray  # float32 [steps, STEP, COEFFICIENTS]
    classes: np.ndarray  # float32 [steps, CLASSES]: the detector's log-probabilities


def survey(recording: Recording, device: torch.device) -> Survey:
    detector, steps = shipped_detector(device), int(recording.seconds / STEP_SECONDS)

    @torch.no_grad()
    def block(first: int) -> Survey:
        start, end = max(first - OVERLAP_STEPS, 0), min(first + BLOCK_STEPS + OVERLAP_STEPS, steps)
        samples = samples_of([Utterance(recording, start * STEP_SECONDS, end * STEP_SECONDS, "")])
        cepstra = detector.cepstra(samples.to(device)).values
        # Resampling, and a file that is shorter than its header says, leave frames missing.
        cepstra = torch.cat([cepstra, cepstra[-1:].expand(max(STEP * (end - start) - len(cepstra), 0), -1)])
        parts = cepstra[: STEP * (end - start), :COEFFICIENTS].unflatten(0, (-1, STEP)), detector(cepstra[None])[0]
        return Survey(*(part[first - start :][:BLOCK_STEPS].cpu().numpy().copy() for part in parts))

    none = Survey(np.zeros((0, STEP, COEFFICIENTS), np.float32), np.zeros((0, 3), np.float32))
    return Survey(*map(np.concatenate, zip(none, *thread_map(block, range(0, steps, BLOCK_STEPS)), strict=True)))
