"""The ranks of a run. The first follows the recipe and owns the cache; the others wait for its jobs."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import torch
from torch import distributed

from tedasr.errors import InputError, explained, first_line
from tedasr.extensions import REGISTERED
from tedasr.ranks import ALONE, Ranks
from tedasr.recipes.placement import TIME_TO_MEET, network_store, placement
from tedasr.recipes.progress import Progress, silent
from tedasr.recipes.settings import TrainerConfig

Result = TypeVar("Result")
Settings = TypeVar("Settings")

FOREVER = timedelta(days=365)  # the others wait while the first rank works alone
TIME_TO_DIE = 5  # seconds in which the loss of a rank goes round
FAULT = "fault"
_teams, _scattered = count(), threading.Event()


@dataclass(frozen=True)
class Member:
    """What a job is told of the rank that it runs on."""

    device: torch.device
    ranks: Ranks = ALONE


class Team:
    def __init__(self, member: Member) -> None:
        self.member = member

    def each(self, job: Callable[..., Any], *arguments: Any, own: Callable[[], Result]) -> Result:
        """The other ranks call `job(member, *arguments)`, while this one calls `own`."""
        return own()


def with_team(config: TrainerConfig, lead: Callable[[Team], Result]) -> Result | None:
    """The first rank calls `lead`. Any other does its jobs, and returns nothing."""
    config.check()
    if config.ranks == 1:
        return lead(Team(Member(config.device())))
    place, number = placement(config), next(_teams)
    if place.by_hand and config.on_gpu and config.devices > (found := torch.cuda.device_count()):
        raise InputError(f"trainer.devices={config.devices}, but torch finds {found} GPUs here. Lower it.")
    with ExitStack() as stack:
        local = place.by_hand and config.num_nodes == 1
        meeting = str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "store")) if local else ""
        threads = torch.get_num_threads()
        stack.callback(torch.set_num_threads, threads)
        if place.by_hand and "OMP_NUM_THREADS" not in os.environ:
            threads = max(threads // config.devices, 1)
        seats = (_Seat(place.rank + n, place.local_rank + n, threads, meeting, number) for n in range(config.devices))
        own = next(seats)
        for seat in seats if place.by_hand else ():
            stack.callback(_stop, _start(config, seat))
        team = _Connected(config, own)
        if team.member.ranks.leads:
            return team.lead(lead)
        team.follow()
        return None


def on_every_rank(
    config: TrainerConfig, work: Callable[[Member, Settings, Progress], Result], settings: Settings, progress: Progress
) -> list[Result] | None:
    """The first rank gets each one's result. They all take its `settings`, and only it shows its progress."""

    def lead(team: Team) -> list[Result]:
        return team.each(_gathered, work, settings, own=partial(_gathered, team.member, work, settings, progress))

    return with_team(config, lead)


def _gathered(member: Member, work: Callable[..., Result], settings: Any, progress: Progress = silent) -> list[Result]:
    return member.ranks.gathered([work(member, settings, progress)])


@dataclass(frozen=True)
class _Seat:
    rank: int
    local_rank: int
    threads: int
    meeting: str  # a file, or nothing to meet on the network
    team: int  # a sweep has one for each trial


class _Connected(Team):
    """Each rank watches the next, and leaves when that one is lost. So a death reaches them all, and none hangs."""

    def __init__(self, config: TrainerConfig, seat: _Seat) -> None:
        super().__init__(Member(config.device(seat.local_rank), Ranks(seat.rank, config.ranks)))
        torch.set_num_threads(seat.threads)
        if on_gpu := self.member.device.type == "cuda":
            torch.cuda.set_device(self.member.device)
        self._is_local = bool(seat.meeting)
        if _scattered.is_set() and not self._is_local:
            raise InputError("The other ranks ended with an earlier trial. Start the sweep again without that one.")
        self._busy, self._lost = False, threading.Event()
        self._store = _meet(seat, config.ranks)
        backend = "cpu:gloo,cuda:nccl" if on_gpu else "gloo"
        distributed.init_process_group(backend, None, FOREVER, config.ranks, seat.rank, self._store)
        self._lifeline: Any = distributed.new_group(backend="gloo", timeout=FOREVER)
        self._watch = threading.Thread(target=self._watch_next, daemon=True)
        self._watch.start()

    def each(self, job: Callable[..., Any], *arguments: Any, own: Callable[[], Result]) -> Result:
        # Unpickling a user's class imports its module, and so registers it there too.
        importable = [
            kind for kind in REGISTERED.values() if kind.__module__ != "__main__" and "." not in kind.__qualname__
        ]
        self._busy = True
        distributed.broadcast_object_list([(job, arguments, importable)])
        result = own()
        self.member.ranks.wait()  # the others' files are whole too
        self._busy = False
        return result

    def lead(self, work: Callable[[Team], Result]) -> Result:
        try:
            return work(self)
        except Exception as error:
            if self._busy and isinstance(error, RuntimeError) and self._lost.wait(TIME_TO_DIE):
                raise InputError(self._store.get(FAULT).decode()) from None
            raise
        finally:
            with suppress(RuntimeError):  # a rank may be gone
                if not self._busy:
                    distributed.broadcast_object_list([None])
            if (self._busy or self._lost.is_set()) and not self._is_local:
                _scattered.set()
            self._leave(in_order=not self._busy)

    def follow(self) -> None:
        ranks = self.member.ranks
        try:
            while True:
                distributed.broadcast_object_list(message := list[Any]([None]))
                if message[0] is None:
                    return self._leave(in_order=True)
                job, arguments, _ = message.pop()
                job(self.member, *arguments)
                del arguments
                ranks.wait()
        except BaseException as error:
            if isinstance(error, RuntimeError):
                self._watch.join(TIME_TO_DIE / 2)  # if another rank is the cause, the watch ends this one
            self._die(explained(error) or f"Rank {ranks.index} failed.\n{traceback.format_exc().strip()}")

    def _watch_next(self) -> None:
        ranks, in_order = self.member.ranks, torch.zeros(1)
        with suppress(RuntimeError):
            distributed.recv(in_order, watched := (ranks.index + 1) % ranks.count, self._lifeline)
        if not in_order:
            fault = f"Rank {watched} was killed. If memory ran out, use fewer trainer.devices; then run this again."
            if not ranks.leads:
                self._die(fault)
            self._store.compare_set(FAULT, "", fault)
            self._lost.set()
            if self.member.device.type == "cuda":  # NCCL would go on waiting for it
                distributed.distributed_c10d._abort_process_group()

    def _die(self, fault: str) -> NoReturn:
        """The first rank reports the first fault."""
        with suppress(RuntimeError):
            self._store.compare_set(FAULT, "", fault)
        os._exit(1)

    def _leave(self, in_order: bool) -> None:
        ranks = self.member.ranks
        with suppress(RuntimeError):
            distributed.send(torch.tensor([float(in_order)]), (ranks.index - 1) % ranks.count, self._lifeline)
        self._watch.join()
        distributed.destroy_process_group()


def _meet(seat: _Seat, ranks: int) -> distributed.Store:
    try:
        store = distributed.FileStore(seat.meeting) if seat.meeting else network_store(seat.rank, ranks)
        store = distributed.PrefixStore(f"team {seat.team}", store)
        store.set(str(seat.rank), "here")
        store.wait([str(rank) for rank in range(ranks)], TIME_TO_MEET)
    except RuntimeError as error:
        reason = first_line(error)
        raise InputError(f"The {ranks} ranks did not meet ({reason}). Check that each one started.") from None
    if seat.meeting and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # ranks on one machine listen to no other
    return store


def _start(config: TrainerConfig, seat: _Seat) -> subprocess.Popen:
    command = [sys.executable, "-m", __name__, json.dumps([astuple(config), astuple(seat)])]
    return subprocess.Popen(command, env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)})


def _stop(process: subprocess.Popen) -> None:
    process.kill()
    process.wait()


if __name__ == "__main__":
    _config, _seat = json.loads(sys.argv[1])
    _Connected(TrainerConfig(*_config), _Seat(*_seat)).follow()
