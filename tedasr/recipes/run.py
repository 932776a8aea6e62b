"""A training run: its cache, its device, and the record of its stages."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec

import torch
from torch import nn

from tedasr.hmm.model import Hmm
from tedasr.recipes.cache import Artifact, build_once, fingerprint
from tedasr.recipes.progress import Progress
from tedasr.recipes.tracking import Tracker
from tedasr.search.acoustic import AcousticModel

log = logging.getLogger(__name__)

Inputs = ParamSpec("Inputs")
Kind = Literal["train", "lm", "graph", "evaluate"]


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
    dev_wer: Callable[[nn.Module, Hmm, AcousticModel], float] | None = None  # for learning curves
    records: list[StageRecord] = field(default_factory=list)
    _open: list[StageRecord] = field(default_factory=list)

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
            def fill(folder: Path) -> None:
                torch.manual_seed(0)
                build(run, folder, *inputs, **named)
                run.tracker.save_curve(name, folder)

            with run.timed(name, kind) as record:
                key = fingerprint(build.__name__, version, inputs, named)
                folder = run.cache / "stages" / f"{build.__name__}-{key}"
                record.cached = build_once(folder, fill)
                if record.cached:
                    run.tracker.replay_curve(name, folder)
            log.info("%s: %s", name, "from the cache" if record.cached else f"{record.seconds:.1f} s")
            return Artifact(key, folder)

        return cached

    return decorate
