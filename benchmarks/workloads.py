"""The heavy stages at the published sizes, on random data:  python -m benchmarks.workloads NAME FRAMES"""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tedasr.adaptation import cmllr
from tedasr.adaptation.talk import Talk
from tedasr.corpus.audio import SAMPLE_RATE
from tedasr.features.chain import CepstrumKind, FeatureOptions, front_end
from tedasr.features.frames import Frames
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics, expectation, group_aligned
from tedasr.gmm.update import maximisation
from tedasr.neural.batches import Batches, LabelledShard
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining
from tedasr.neural.network import Network, Units
from tedasr.neural.precision import fastest_dtype
from tedasr.recipes.fitting import PRECISIONS, fit
from tedasr.recipes.run import Run
from tedasr.search.acoustic import Scorable

FRAMES_AN_HOUR, SHARD, TALK = 360_000, 1_080_000, 90_000
DIM = 40


@dataclass(frozen=True)
class Sizes:
    states: int = 10_000
    mixture: int = 19  # Gaussians a state
    layers: int = 6
    width: int = 2048
    batch: int = 8192
    context: int = 5
    rank: int = 0
    normalised: bool = False


Work = Callable[[], torch.Tensor]


class Timed(NamedTuple):
    frames_a_second: float
    result: torch.Tensor


def timed(name: str, device: torch.device, frames: int, sizes: Sizes) -> Timed:
    """The second of two runs. Fetching the result waits for the device."""
    torch.manual_seed(0)
    work = WORKLOADS[name](device, frames, sizes)
    work().cpu()
    start = time.perf_counter()
    result = work().cpu()
    return Timed(frames / (time.perf_counter() - start), result.double())


def _features(device: torch.device, frames: int, sizes: Sizes, network: Network | None = None) -> Work:
    chain = front_end(FeatureOptions(CepstrumKind.mfcc)).to(device)
    samples = Frames.pack([0.1 * torch.randn(min(frames, TALK) * SAMPLE_RATE // 100, 1)])

    def work() -> torch.Tensor:
        for _ in range(max(frames // TALK, 1)):
            values = chain(samples.to(device)).values
            values = Scorable(network, values).scores() if network else values
        return values[:100]

    return work


def _features_and_scores(device: torch.device, frames: int, sizes: Sizes) -> Work:
    return _features(device, frames, sizes, network_of(39, sizes).for_inference(device))


def _gmm_scores(device: torch.device, frames: int, sizes: Sizes) -> Work:
    utterance = Scorable(_gmm(sizes.states, sizes.mixture, device), torch.randn(frames, DIM).to(device))
    return lambda: torch.cat([chunk[:, :100].clone() for chunk in utterance.chunks(256)])


def _em_iteration(device: torch.device, frames: int, sizes: Sizes) -> Work:
    """Each shard goes from the host's memory to the device, as in training."""
    gmm, (values, states) = _gmm(sizes.states, sizes.mixture, device), _aligned(min(frames, SHARD), sizes)
    blocks = group_aligned(states, device)

    def work() -> torch.Tensor:
        statistics = Statistics.none(gmm)
        for _ in range(max(frames // SHARD, 1)):
            statistics = statistics.with_shard(expectation(gmm, values.to(device), blocks))
        return maximisation(gmm, statistics).log_weights.exp()

    return work


def _adaptation(device: torch.device, frames: int, sizes: Sizes) -> Work:
    target, (values, states) = _gmm(sizes.states, 1, device), _aligned(min(frames, TALK), sizes)
    talk = Talk(values.to(device), group_aligned(states, device))
    return lambda: cmllr.estimate_transforms(target, [talk] * max(frames // TALK, 1))[0]


def _network_training(device: torch.device, frames: int, sizes: Sizes) -> Work:
    """Through Lightning, with its batches drawn from shards. The result is the loss."""
    values, states = _aligned(min(frames, SHARD), sizes)
    shards, network = [LabelledShard(Frames.pack([values]), states)] * max(frames // SHARD, 1), network_of(DIM, sizes)

    def work() -> torch.Tensor:
        module = CrossEntropyTraining(network, CrossEntropyOptions(rate=1e-5), DIM)
        with tempfile.TemporaryDirectory() as folder:
            run = Run(Path(folder), device, checkpoints=Path(folder))
            with run.timed("benchmark", "train"):
                fit(
                    run,
                    module,
                    1,
                    Batches(shards, network, sizes.batch, device),
                    None,
                    PRECISIONS[fastest_dtype(device)],
                )
        return torch.tensor(run.tracker.curves["benchmark"][-1]["loss"])

    return work


def _gmm(states: int, mixture: int, device: torch.device) -> Gmm:
    means = torch.randn(states * mixture, DIM, dtype=torch.float64) / 2
    weights = torch.full_like(means[:, 0], -np.log(mixture))
    return Gmm(weights, means, 0.5 + torch.rand_like(means), mixture * np.arange(states + 1)).to(device)


def network_of(dim: int, sizes: Sizes) -> Network:
    shape = dim, sizes.context, sizes.layers, sizes.width, sizes.states
    return Network(*shape, units=Units.rectified, normalised=sizes.normalised, rank=sizes.rank)


def _aligned(frames: int, sizes: Sizes) -> tuple[torch.Tensor, np.ndarray]:
    return torch.randn(frames, DIM), torch.randint(sizes.states, (frames,), dtype=torch.int32).numpy()


WORKLOADS: dict[str, Callable[[torch.device, int, Sizes], Work]] = {
    "features": _features,
    "features_and_network_scores": _features_and_scores,
    "gmm_scores": _gmm_scores,
    "em_iteration": _em_iteration,
    "adaptation": _adaptation,
    "network_training": _network_training,
}

if __name__ == "__main__":
    print(timed(sys.argv[1], torch.device("cpu"), int(sys.argv[2]), Sizes()).frames_a_second)
