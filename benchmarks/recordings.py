"""Long recordings whose speakers and words are known, made from a corpus's utterances."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from tedasr.corpus.audio import SAMPLE_RATE, read_samples
from tedasr.corpus.types import Utterance

COLLAR = 0.25  # seconds on each side of a turn's ends, which are not scored
Turn = tuple[float, float, str]


def join(utterances: Iterable[Utterance], path: Path) -> list[Utterance]:
    """Write them one after another. Returns them with their times in that file."""
    moved, at = [], 0
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
        for utterance in utterances:
            file.write(samples := next(read_samples([utterance])))
            moved.append(replace(utterance, start=at / SAMPLE_RATE, end=(at := at + len(samples)) / SAMPLE_RATE))
    return moved


def reader(utterance: Utterance) -> str:
    return utterance.talk.partition("-")[0]


def conversation(utterances: list[Utterance], speakers: int, turns: int, seed: int) -> Iterator[Utterance]:
    """Each speaker reads on through one chapter, one to three utterances a turn."""
    rng, chapters = np.random.default_rng(seed), defaultdict[str, dict[str, list[Utterance]]](dict)
    for utterance in utterances:
        chapters[reader(utterance)].setdefault(utterance.talk, []).append(utterance)
    left = [max(chapters[name].values(), key=len) for name in rng.choice(sorted(chapters), speakers, replace=False)]
    speaker = 0
    for turn in range(turns):
        speaker = turn if turn < speakers else (speaker + int(rng.integers(1, speakers))) % speakers
        count = rng.integers(1, 4)
        yield from left[speaker][:count]
        del left[speaker][:count]


def diarization_errors(truth: list[Turn], found: list[Turn]) -> np.ndarray:
    """Seconds scored, missed and confused. Speakers are paired greedily, which can only overstate the error."""
    times = np.arange(0, truth[-1][1], 0.01)
    scored = np.ones(len(times), bool)
    for start, end, _ in truth:
        scored &= (np.abs(times - start) > COLLAR) & (np.abs(times - end) > COLLAR)

    def speakers(turns: list[Turn]) -> np.ndarray:
        names, labels = sorted({name for _, _, name in turns}), np.zeros(len(times), int)
        for start, end, name in turns:
            labels[(times >= start) & (times < end)] = 1 + names.index(name)
        return labels[scored]

    table = np.zeros((1 + len(truth), 1 + len(found)))
    np.add.at(table, (speakers(truth), speakers(found)), 0.01)
    total, missed, overlaps, right = table[1:].sum(), table[1:, 0].sum(), table[1:, 1:], 0.0
    while overlaps.any():
        row, column = np.unravel_index(overlaps.argmax(), overlaps.shape)
        right += overlaps[row, column]
        overlaps[row] = overlaps[:, column] = 0
    return np.array([total, missed, total - missed - right])
