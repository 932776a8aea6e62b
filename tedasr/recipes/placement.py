"""Which rank this process is, and where the ranks meet, whether it was started by hand, by torchrun or by srun."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from torch import distributed

from tedasr.errors import InputError
from tedasr.recipes.settings import TrainerConfig

TIME_TO_MEET = timedelta(minutes=10)


@dataclass(frozen=True)
class Placement:
    rank: int
    local_rank: int
    by_hand: bool  # then it starts the other ranks of its node


def placement(config: TrainerConfig) -> Placement:
    """A run of one rank is its own, even as one task of many."""
    env = os.environ
    if config.ranks == 1:
        return Placement(0, 0, by_hand=True)
    for size, rank, local in (
        ("WORLD_SIZE", "RANK", "LOCAL_RANK"),
        ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_LOCALID"),
    ):
        if local in env and (started := int(env.get(size, 1))) > 1:
            if started == config.ranks:
                return Placement(int(env[rank]), int(env[local]), by_hand=False)
            if started != config.num_nodes:
                raise InputError(
                    f"{started} processes were started, for {config.ranks} ranks. "
                    "Start one for each device, or change trainer.devices and trainer.num_nodes."
                )
            return Placement(int(env[rank]) * config.devices, 0, by_hand=True)
    if config.num_nodes == 1:
        return Placement(0, 0, by_hand=True)
    nodes = [str(node) for node in range(config.num_nodes)]
    if not {"MASTER_ADDR", "MASTER_PORT"} <= env.keys() or env.get("NODE_RANK") not in nodes:
        raise InputError(
            "trainer.num_nodes needs this command on each node. Start it by srun or torchrun, "
            "or set MASTER_ADDR, MASTER_PORT and NODE_RANK, which counts from 0."
        )
    return Placement(int(env["NODE_RANK"]) * config.devices, 0, by_hand=True)


def is_follower(config: TrainerConfig) -> bool:
    """What only submits a sweep to a cluster has no rank, and follows no one."""
    with suppress(InputError):
        return placement(config).rank > 0
    return False


@cache
def network_store(rank: int, ranks: int) -> distributed.Store:
    """It lasts as long as the process, for all the trials of a sweep."""
    if "SLURM_PROCID" in os.environ and "MASTER_ADDR" not in os.environ:
        from lightning.fabric.plugins.environments import SLURMEnvironment  # slow to import

        slurm = SLURMEnvironment()
        os.environ.update(MASTER_ADDR=slurm.main_address, MASTER_PORT=str(slurm.main_port))
    return next(distributed.rendezvous("env://", rank, ranks, timeout=TIME_TO_MEET))[0]
