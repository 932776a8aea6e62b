"""A training run: its cache, its device, and the record of its stages."""

import gc
import json
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec

import torch

from tedasr.hmm.model import Hmm
from tedasr.recipes.cache import Artifact, Files, build_once, fingerprint, mark_in_use
from tedasr.recipes.progress import Progress
from tedasr.recipes.tracking import Tracker
from tedasr.search.acoustic import AcousticModel

log = logging.getLogger(__name__)

FIGURES = "figures.json"  # what a stage measured
BUILD = "build-"
WORTH_COLLECTING = 5  # seconds; a shorter stage leaves little garbage

Inputs = ParamSpec("Inputs")
Kind = Literal["train", "lm", "graph", "evaluate"]


class Snapshot(NamedTuple):
    """Models as they are in the middle of training."""

    files: Files  # what makes the features
    hmm: Hmm
    model: AcousticModel


@dataclass
class StageRecord:
    name: str
    kind: Kind
    seconds: float = 0.0
    cached: bool = False
    ranks: int = 1


@dataclass
class Run:
    """What a stage may use without its result depending on it."""

    cache: Path
    device: torch.device
    progress: Progress
    tracker: Tracker
    dev_wer: Callable[[Snapshot], float] | None = None  # for learning curves
    records: list[StageRecord] = field(default_factory=list)
    _open: list[StageRecord] = field(default_factory=list)
    _prefix: str = ""
    _done: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._in_use = mark_in_use(self.cache)

    @contextmanager
    def named(self, prefix: str) -> Iterator[None]:
        """Stages within have this before their names."""
        outer, self._prefix = self._prefix, self._prefix + prefix
        try:
            yield
        finally:
            self._prefix = outer

    def cached(self, name: str, kind: Kind, function: str, inputs: object, build: Callable[[Path], None]) -> Artifact:
        """A stage that the run needs twice is listed once."""

        def fill(folder: Path) -> None:
            torch.manual_seed(0)
            start = time.perf_counter()
            build(folder)
            if time.perf_counter() - start > WORTH_COLLECTING:
                gc.collect()  # a trainer and its module refer to each other, and hold whole shards
            self.tracker.save_curve(self.stage_name, folder)
            (folder / f"{BUILD}{uuid.uuid4().hex}").touch()

        with self.timed(self._prefix + name, kind) as record:
            key = fingerprint(function, inputs)
            home, repeated = self.cache / "stages" / f"{function}-{key}", key in self._done
            self._done.add(key)
            record.cached = build_once(home, fill)
            # Made again after pruning, a stage may differ in its rounding, so what was built on it must not be reused.
            artifact = Artifact(key + "".join(mark.name for mark in home.glob(f"{BUILD}*")), home)
            if record.cached and not repeated:
                self.tracker.replay_curve(record.name, artifact.folder)
        if repeated:
            self.records.pop()
        elif self.tracker.logger or not record.cached:  # outside training, a cached stage is no news
            log.info("%s: %s", record.name, "from the cache" if record.cached else f"{record.seconds:.1f} s")
        return artifact

    @property
    def stage_name(self) -> str:
        return self._open[-1].name

    @contextmanager
    def timed(self, name: str, kind: Kind) -> Iterator[StageRecord]:
        """Record a stage. The time of one within another counts only for the inner."""
        record, start = StageRecord(name, kind), time.perf_counter()
        self._open.append(record)
        try:
            yield record
        finally:
            self._open.pop()
        elapsed = time.perf_counter() - start
        if self._open:
            self._open[-1].seconds -= elapsed
        record.seconds = round(record.seconds + elapsed, 3)
        self.records.append(record)


def figures_of(stage: Artifact) -> dict[str, Any]:
    return dict(json.loads((stage.folder / FIGURES).read_text()))


def stage(
    kind: Kind, version: int
) -> Callable[[Callable[Concatenate[Run, Path, Inputs], None]], Callable[Concatenate[Run, str, Inputs], Artifact]]:
    """Makes `build(run, folder, *inputs)` into `cached(run, name, *inputs)`, whose key follows every input.

    Raise `version` whenever the same inputs come to give another result.
    """

    def decorate(
        build: Callable[Concatenate[Run, Path, Inputs], None],
    ) -> Callable[Concatenate[Run, str, Inputs], Artifact]:
        @wraps(build)
        def cached(run: Run, name: str, /, *inputs: Inputs.args, **named: Inputs.kwargs) -> Artifact:
            key = (version, inputs, named)
            return run.cached(name, kind, build.__name__, key, lambda folder: build(run, folder, *inputs, **named))

        return cached

    return decorate
