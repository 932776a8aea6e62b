"""Which of a recording's speech is whose: BIC's changes and clusters, and then Viterbi resegmentation."""

from functools import partial

import numpy as np
import torch

from tedasr.diarization.bic import CLUSTER_PENALTY, changes, cluster, delta_bic, moments, spread
from tedasr.diarization.viterbi import best_classes
from tedasr.gmm.mixtures import fit_mixtures

BLOCK = 5  # steps
BIC_COEFFICIENTS = 13
STEPS_AT_ONCE = 12_000  # BIC's clustering takes time by the square of the turns, so it goes ten minutes at a time
GAUSSIANS, STEPS_PER_MIXTURE = 8, 2400
CHANGE_COST, CHANGE_COST_IN_PAUSE = 250.0, 80.0
SAME_VOICE, SAMPLING_FRAMES = 1.45, 200.0
ASIDE_FRAMES = 160.0  # a few seconds of shouting or mimicry differ from a voice as much as another voice does
DROWNED = 0.7  # the quieter share of frames, which tell more of the music behind a voice


def find_speakers(cepstra: np.ndarray, after_pause: np.ndarray) -> np.ndarray:
    """Each step's speaker, from the cepstra [steps, frames, dim] of speech alone."""
    speakers = np.zeros(len(cepstra), np.int32)
    for part in np.array_split(np.arange(len(cepstra)), -(-len(cepstra) // STEPS_AT_ONCE)):
        own = _resegmented(cepstra[part], _by_bic(cepstra[part]), after_pause[part])
        speakers[part] = own + speakers.max() + bool(part[0])
    while speakers.any():
        voices = cluster(np.stack([_moments(cepstra, speakers == each) for each in range(speakers.max() + 1)]), _apart)
        if voices.max() == speakers.max():
            break
        speakers = _resegmented(cepstra, voices[speakers].astype(np.int32), after_pause)
    return speakers


def _by_bic(cepstra: np.ndarray) -> np.ndarray:
    if not (count := len(cepstra) // BLOCK):
        return np.zeros(len(cepstra), np.int32)
    blocks = moments(cepstra[: count * BLOCK, :, :BIC_COEFFICIENTS].reshape(count, -1, BIC_COEFFICIENTS))
    starts = np.array(changes(blocks))
    clusters = cluster(np.add.reduceat(blocks, starts), partial(delta_bic, penalty=CLUSTER_PENALTY))
    return np.repeat(clusters, np.diff(BLOCK * starts, append=len(cepstra))).astype(np.int32)


def _moments(cepstra: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    frames = cepstra[_some(chosen)].reshape(-1, cepstra.shape[2])
    return moments(frames[frames[:, 0] >= np.quantile(frames[:, 0], DROWNED), 1:])


def _some(chosen: np.ndarray) -> np.ndarray:
    steps = np.flatnonzero(chosen)
    return steps[:: -(-len(steps) // STEPS_PER_MIXTURE)]


def _apart(one: np.ndarray, others: np.ndarray) -> np.ndarray:
    """With enough speech, BIC tells even a speaker's moods apart. This is its likelihood ratio for a frame each."""
    counts = one[-1, -1], others[:, -1, -1]
    one, others = one / counts[0], others / counts[1][:, None, None]
    ratio = spread(one + others) - spread(one) - spread(others)
    scarcity = 1 / counts[0] + 1 / counts[1]
    return ratio - SAME_VOICE - SAMPLING_FRAMES * scarcity - (ASIDE_FRAMES / np.minimum(*counts)) ** 2


def _resegmented(cepstra: np.ndarray, speakers: np.ndarray, after_pause: np.ndarray) -> np.ndarray:
    if not speakers.any():
        return speakers
    steps = np.concatenate([_some(speakers == each) for each in range(speakers.max() + 1)])
    frames = torch.from_numpy(cepstra)[..., 1:]
    gmm = fit_mixtures(frames[steps].flatten(0, 1), speakers[steps].repeat(cepstra.shape[1]), GAUSSIANS, 2)
    scores = [
        gmm.log_likelihoods(part.flatten(0, 1)).unflatten(0, part.shape[:2]).sum(1) for part in frames.split(4096)
    ]
    best = best_classes(torch.cat(scores).numpy(), np.where(after_pause, CHANGE_COST_IN_PAUSE, CHANGE_COST))
    return np.unique(best, return_inverse=True)[1].astype(np.int32)
