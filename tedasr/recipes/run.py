"""A run: its cache, its device, and the record of its stages."""

import gc
import json
import logging
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

import torch

from tedasr.hmm.model import Hmm
from tedasr.ranks import ALONE, Ranks
from tedasr.recipes.cache import CHECKPOINTS, Artifact, Files, build_once, fingerprint, mark_in_use
from tedasr.recipes.progress import Progress, silent, track
from tedasr.recipes.team import Member, Team
from tedasr.recipes.tracking import Tracker
from tedasr.search.acoustic import AcousticModel

log = logging.getLogger(__name__)

FIGURES = "figures.json"  # what a stage measured
BUILD = "build-"
WORTH_COLLECTING = 5  # seconds; a shorter stage leaves little garbage

Inputs = ParamSpec("Inputs")
Item = TypeVar("Item")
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
    progress: Progress = silent
    tracker: Tracker = field(default_factory=Tracker)
    team: Team | None = None
    ranks: Ranks = ALONE  # that share the stage at hand
    checkpoints: Path = Path()  # the stage's folder for them, which outlives a kill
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
            start = time.perf_counter()
            self._build(folder, build)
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
        elif self.tracker.sink or not record.cached:  # outside training, a cached stage is no news
            log.info("%s: %s", record.name, "from the cache" if record.cached else f"{record.seconds:.1f} s")
        return artifact

    def _build(self, folder: Path, build: Callable[[Path], None]) -> None:
        self.checkpoints = folder / CHECKPOINTS
        with torch.random.fork_rng([]):  # a notebook's own random numbers go on as they were
            torch.manual_seed(0)
            build(folder)

    def spread(self, stage: Any, folder: Path, inputs: tuple, named: dict[str, Any]) -> None:
        """Every rank builds its part of the stage."""
        team = self.team or Team(Member(self.device))
        self.ranks, self._open[-1].ranks = team.member.ranks, team.member.ranks.count
        try:
            own = partial(stage.__wrapped__, self, folder, *inputs, **named)
            team.each(_help_build, self.cache, self.stage_name, stage, folder, inputs, named, own=own)
        finally:
            self.ranks = ALONE

    def own(self, items: Sequence[Item]) -> Iterator[tuple[int, Item]]:
        """This rank's share, numbered, with a progress bar."""
        numbers = self.ranks.own(len(items))
        return ((number, items[number]) for number in track(self.progress, self.stage_name, numbers, len(numbers)))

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


def _help_build(
    member: Member, cache: Path, name: str, stage: Any, folder: Path, inputs: tuple, named: dict[str, Any]
) -> None:
    run = Run(cache, member.device, ranks=member.ranks)
    with run.timed(name, "train"):
        run._build(folder, lambda folder: stage.__wrapped__(run, folder, *inputs, **named))


def figures_of(stage: Artifact) -> dict[str, Any]:
    return dict(json.loads((stage.folder / FIGURES).read_text()))


def stage(
    kind: Kind, version: int, spread: bool = False
) -> Callable[[Callable[Concatenate[Run, Path, Inputs], None]], Callable[Concatenate[Run, str, Inputs], Artifact]]:
    """Makes `build(run, folder, *inputs)` into `cached(run, name, *inputs)`, whose key follows every input.

    Raise `version` whenever the same inputs come to give another result. A `spread` stage is built by every rank at
    once, and each does its part of `run.ranks`.
    """

    def decorate(
        build: Callable[Concatenate[Run, Path, Inputs], None],
    ) -> Callable[Concatenate[Run, str, Inputs], Artifact]:
        @wraps(build)
        def cached(run: Run, name: str, /, *inputs: Inputs.args, **named: Inputs.kwargs) -> Artifact:
            def fill(folder: Path) -> None:
                return run.spread(cached, folder, inputs, named) if spread else build(run, folder, *inputs, **named)

            return run.cached(name, kind, build.__name__, (version, inputs, named), fill)

        return cached

    return decorate
