"""From a whole recording to utterances: stretches of one speaker's speech, cut in pauses."""

from collections.abc import Iterator

import numpy as np
import torch

from tedasr.corpus.types import GENDERS, Recording, Utterance
from tedasr.diarization.speakers import find_speakers
from tedasr.diarization.survey import STEP_SECONDS, Survey, survey
from tedasr.diarization.viterbi import best_classes, runs

# In steps of 50 ms.
LONGEST, SHORTEST = 500, 40  # an utterance; a longer one is cut, into parts no shorter than this
LONGEST_PAUSE, MARGIN = 30, 6  # within an utterance, and at its ends
SUREST = 5.0  # the detector's log-odds count for no more than this
CHANGE_COST = 6.0
SURE, SURE_SHARE = 4.5, 0.2  # music can pass for speech, but seldom with these log-odds in this share of its steps


def segment(recording: Recording, device: torch.device, wary: bool = True) -> list[Utterance]:
    """If not `wary`, doubtful speech is kept, for a script to decide on."""
    return utterances_in(recording, survey(recording, device), wary)


def utterances_in(recording: Recording, surveyed: Survey, wary: bool) -> list[Utterance]:
    odds = np.logaddexp.reduce(surveyed.classes[:, 1:], axis=1) - surveyed.classes[:, 0]
    speech = _speech_steps(odds.clip(-SUREST, SUREST), wary and len(odds) > SHORTEST)
    if not len(speech):
        return []
    speakers = find_speakers(surveyed.cepstra[speech], np.diff(speech, prepend=0) > 1)
    numbers = {speaker: number for number, speaker in enumerate(dict.fromkeys(speakers.tolist()), 1)}
    femaleness = np.bincount(speakers, np.tanh(surveyed.classes[speech, 1] - surveyed.classes[speech, 2]))

    breaks = np.r_[False, (np.diff(speech) > LONGEST_PAUSE) | (np.diff(speakers) != 0)]
    quietness = np.convolve(np.pad(-odds, 3, "edge"), np.ones(7), "valid")
    middles = np.r_[0, (speech[1:] + speech[:-1] + 1) // 2, len(odds)]  # between each step of speech and the last
    utterances = []
    for first, end in runs(breaks.cumsum()):
        turn = max(speech[first] - MARGIN, middles[first]), min(speech[end - 1] + 1 + MARGIN, middles[end])
        speaker = speakers[first]
        name, gender = f"{recording.path} speaker_{numbers[speaker]}", GENDERS[int(femaleness[speaker] < 0)]
        for piece in _cut(*turn, quietness):
            start, stop = (round(float(step * STEP_SECONDS), 2) for step in piece)
            utterances.append(Utterance(recording, start, stop, name, talk=recording.name, gender=gender))
    return utterances


def _speech_steps(odds: np.ndarray, wary: bool) -> np.ndarray:
    spoken = np.flatnonzero(best_classes(np.stack([np.zeros_like(odds), odds], 1), np.full(len(odds), CHANGE_COST)))
    islands = (np.diff(spoken, prepend=spoken[:1]) > LONGEST_PAUSE).cumsum()
    sure = np.bincount(islands, odds[spoken] >= SURE) >= wary * SURE_SHARE * np.bincount(islands)
    return spoken[sure[islands]]


def _cut(start: int, end: int, quietness: np.ndarray) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST:
        earliest = start + LONGEST // 4
        cut = earliest + int(quietness[earliest : min(start + LONGEST, end - SHORTEST)].argmax())
        yield start, cut
        start = cut
    yield start, end
