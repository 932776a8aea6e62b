"""Which engine to use."""

import logging
from enum import StrEnum
from functools import cache

import numpy as np
import torch

from tedasr.errors import InputError, first_line
from tedasr.search.acoustic import GivenScores, Scorable
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import DecodeOptions, Engine
from tedasr.search.graph import ARC, Graph
from tedasr.search.transitions import STATE_SHIFT

log = logging.getLogger(__name__)

K2_ADVICE = "Run `tedasr doctor` for the command that installs the k2 for your torch"


class EngineName(StrEnum):
    auto = "auto"
    cpu = "cpu"
    k2 = "k2"


@cache
def engine_name(name: EngineName, device: torch.device) -> EngineName:
    """`auto` is k2 on a GPU, if it runs there and agrees with the CPU engine; otherwise the CPU engine."""
    if name == EngineName.cpu or (name == EngineName.auto and device.type != "cuda"):
        return EngineName.cpu
    try:
        if agrees_with_cpu_engine(_k2_engine(), device):
            return EngineName.k2
        problem = "k2 gives wrong answers here"
    except (ImportError, OSError, RuntimeError) as error:
        problem = f"k2 does not run here ({first_line(error)})"
    if name == EngineName.k2:
        raise InputError(f"search.engine=k2, but {problem}. {K2_ADVICE}, or use search.engine=cpu.")
    log.warning("The search runs on the CPU, because %s. %s", problem, K2_ADVICE)
    return EngineName.cpu


def choose_engine(name: EngineName, device: torch.device) -> Engine:
    return _k2_engine() if engine_name(name, device) == EngineName.k2 else CpuEngine()


def _k2_engine() -> Engine:
    from tedasr.search.k2_engine import K2Engine  # k2 is optional

    return K2Engine()


def agrees_with_cpu_engine(engine: Engine, device: torch.device) -> bool:
    """Whether both find the same best path through a loop of three words."""
    arcs = [(word, word << STATE_SHIFT, word + 1, 0.1 * source) for source in range(3) for word in range(3)]
    graph = Graph(np.arange(0, 10, 3, dtype=np.int32), np.array(arcs, ARC), np.zeros(3, np.float32))
    scores = torch.randn(20, 3, generator=torch.Generator().manual_seed(0)).to(device)
    lattices = (
        next(each.decode(graph, [Scorable(GivenScores(), scores)], DecodeOptions(1.0)))
        for each in (engine, CpuEngine())
    )
    found, expected = (lattice.best_path(1.0).word_sequence() for lattice in lattices)
    return found == expected
