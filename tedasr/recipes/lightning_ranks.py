"""Lightning's strategies, on ranks that are running already."""

import signal
import threading
from typing import Any

from lightning import LightningModule
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy

from tedasr.ranks import Ranks


class _Running(LightningEnvironment):
    """Each rank is shown as a node with one device. Lightning then starts no process, even within a SLURM job."""

    def __init__(self, ranks: Ranks) -> None:
        super().__init__()
        self._ranks = ranks

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return 0

    def node_rank(self) -> int:
        return self._ranks.index

    def teardown(self) -> None:
        pass


class _Averaging(DDPStrategy):
    def _configure_launcher(self) -> None:
        """Lightning's would give each rank all the cores, and refuses to run in a notebook."""

    def on_train_start(self) -> None:
        """Lightning's handler of SIGTERM broadcasts, which hangs when the other ranks are in another exchange."""
        super().on_train_start()
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


class _Unwrapped(_Averaging):
    """For modules that do their own sums. DDP's wrapper refuses one with no gradient, and NCCL a sparse gradient."""

    def configure_ddp(self) -> None:
        pass

    def pre_backward(self, closure_loss: Any) -> None:
        pass


def trainer_keys(ranks: Ranks, module: LightningModule) -> dict[str, Any]:
    keys = {"plugins": [_Running(ranks)], "num_nodes": ranks.count, "use_distributed_sampler": False}
    if ranks.count > 1:
        # An RBM holds the layers below it, and a tandem's branch those above its bottleneck.
        averaging = _Averaging(find_unused_parameters=True, gradient_as_bucket_view=True)
        keys["strategy"] = averaging if module.automatic_optimization else _Unwrapped()
    return keys
