"""The rows that time each command and each call, on inputs of every size."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import tedasr
from benchmarks.bench import Bench, Figures
from benchmarks.commands import measure
from benchmarks.recordings import join
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.stm import stm_line
from tedasr.corpus.types import Recording, Utterance

MINUTES = {"talk": 18, "ten talks": 180}


def short(bench: Bench) -> Figures:
    """Help, and a clip of three seconds: as a command at its first use and later, and through a loaded system."""
    figures = {"help": measure([sys.executable, "-m", "tedasr", "--help"]).seconds}
    said = min(read_corpus(bench.corpora.wav("clean-test")).utterances, key=lambda each: abs(each.seconds - 3))
    with bench.scratch() as folder:
        audio, cache = _recording([said], folder), f"cache={folder / 'cache'}"
        for command in ("align", "decode"):
            for use in ("first", "later"):
                figures[f"{command}, {use}"] = bench.run(command, audio, cache)[0].seconds
        recogniser = tedasr.load(cache=folder / "cache")
        for call in (recogniser.transcribe, recogniser.align):
            first, *later = (_seconds(partial(call, audio)) for _ in range(10))
            figures |= {f"{call.__name__}(), first": first, f"{call.__name__}(), later": float(np.median(later))}
    return figures


def long(bench: Bench) -> Figures:
    """One recording as long as a talk, and one ten times that, with the starter."""
    sets = ("clean-test", "talks-test", "clean-dev")
    said, figures = [u for name in sets for u in read_corpus(bench.corpora.wav(name)).utterances], dict[str, float]()
    for command in ("align", "decode"):  # a first use compiles kernels
        bench.run(command, bench.corpora.ted(displaced=True)[0])
    for name, minutes in MINUTES.items():
        # Every tenth utterance makes the short one, so that both are as hard.
        chosen = said[: np.searchsorted(np.cumsum([u.seconds for u in said]), 60 * 180)][:: 180 // minutes]
        with bench.scratch() as folder:
            audio = _recording(chosen, folder)
            for command in ("align", "decode"):
                measured, out = bench.run(command, audio)
                figures |= {f"{command}, {name}": measured.seconds, f"{command}, {name}, GB": measured.gigabytes}
            scoring = [sys.executable, "-m", "tedasr", "score", f"ref={audio.with_suffix('.stm')}", f"hyp={out}"]
            figures[f"score, {name}"] = measure(scoring).seconds
    return figures


def _recording(said: list[Utterance], folder: Path) -> Path:
    """With its text and its STM file beside it."""
    recording = Recording(folder / "talk.wav", "talk", 0, 1)
    said = [replace(each, recording=recording) for each in join(said, recording.path)]
    (folder / "talk.txt").write_text("".join(f"{each.written}\n" for each in said))
    (folder / "talk.stm").write_text("".join(map(stm_line, said)))
    return recording.path


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
