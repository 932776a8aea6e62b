"""Diagonal Gaussian mixtures, one for each tied state."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from tedasr.bounds import require_offsets
from tedasr.features.frames import sent
from tedasr.gmm.cpu_scoring import prepared, score_on_cpu
from tedasr.search.on_demand import Mixtures

PARAMETERS = ("log_weights", "means", "variances")


@dataclass(frozen=True)
class Gmm:
    """Plain tensors and not parameters, so that a model can be the differentiable result of an M-step."""

    log_weights: torch.Tensor  # float64 [gaussians]
    means: torch.Tensor  # float64 [gaussians, dim]
    variances: torch.Tensor  # float64 [gaussians, dim]
    first_gaussian: np.ndarray  # int64 [states + 1]
    rounded: bool = False  # on a CPU, a search of all the states scores them in bfloat16

    context = 0

    @classmethod
    def flat(cls, states: int, frames: torch.Tensor) -> "Gmm":
        """Every state has the one Gaussian of all the frames."""
        variance, mean = torch.var_mean(frames.double(), dim=0, correction=0)
        variance = variance.clamp(min=1e-6)
        return cls(mean.new_zeros(states), mean.repeat(states, 1), variance.repeat(states, 1), np.arange(states + 1))

    @classmethod
    def from_tensors(cls, tensors: dict[str, torch.Tensor]) -> "Gmm":
        log_weights, means, variances = (tensors[name] for name in PARAMETERS)
        first_gaussian = tensors["first_gaussian"].cpu().numpy()
        require_offsets("mixtures", first_gaussian, len(np.unique(first_gaussian)) - 1, len(means))
        return cls(log_weights, means, variances, first_gaussian)

    def tensors(self) -> dict[str, torch.Tensor]:
        parameters = {name: getattr(self, name).contiguous() for name in PARAMETERS}
        return {**parameters, "first_gaussian": torch.from_numpy(self.first_gaussian)}

    @property
    def num_states(self) -> int:
        return len(self.first_gaussian) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.first_gaussian)

    @cached_property
    def states(self) -> torch.Tensor:
        """[gaussians]: the state of each."""
        return torch.from_numpy(np.repeat(np.arange(self.num_states), self.sizes)).to(self.means.device)

    def to(self, device: torch.device | str) -> "Gmm":
        return Gmm(self.log_weights.to(device), self.means.to(device), self.variances.to(device), self.first_gaussian)

    def sum_by_state(self, values: torch.Tensor) -> torch.Tensor:
        return values.new_zeros(self.num_states, *values.shape[1:]).index_add(0, self.states, values)

    def coefficients(self) -> torch.Tensor:
        """[gaussians, 1 + 2 dim], such that log w N(x; μ, σ²) = coefficients · `powers`(x)."""
        precisions = 1 / self.variances
        squares = self.means.square() * precisions + self.variances.log() + math.log(2 * math.pi)
        constants = self.log_weights - 0.5 * squares.sum(1)
        return torch.cat([constants[:, None], self.means * precisions, -0.5 * precisions], dim=1)

    @cached_property
    def _single_precision_coefficients(self) -> torch.Tensor:
        return self.coefficients().detach().float()

    @cached_property
    def _cpu_coefficients(self) -> torch.Tensor:
        return prepared(self._single_precision_coefficients, self.rounded)

    def coefficients_for(self, frames: torch.Tensor) -> torch.Tensor:
        """In the frames' format. They are computed once, unless a gradient is to pass through them."""
        if frames.dtype == torch.float32 and not (torch.is_grad_enabled() and self.means.requires_grad):
            return self._single_precision_coefficients
        return self.coefficients().to(frames.dtype)

    @cached_property
    def _mixtures(self) -> Mixtures:
        return Mixtures(_in_whole_vectors(self._single_precision_coefficients).numpy(), self.first_gaussian)

    def as_mixtures(self, frames: torch.Tensor) -> tuple[Mixtures, torch.Tensor]:
        if frames.shape[1] != self.means.shape[1]:
            raise ValueError("the frames are not of the model's size")
        return self._mixtures, _in_whole_vectors(powers(frames.detach().float()))

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        coefficients = self.coefficients_for(window)
        differentiable = coefficients.requires_grad or (torch.is_grad_enabled() and window.requires_grad)
        score = score_on_cpu if window.is_cpu and window.dtype == torch.float32 and not differentiable else _score
        sizes = self.sizes
        if states is not None:
            chosen = states.cpu().numpy()
            sizes = sizes[chosen]
            gaussians = np.arange(sizes.sum()) + np.repeat(self.first_gaussian[chosen] - sizes.cumsum() + sizes, sizes)
            coefficients = coefficients.index_select(0, sent(gaussians, window.device))
        elif score is score_on_cpu:
            coefficients = self._cpu_coefficients
        return score(coefficients, sizes, powers(window))


def powers(x: torch.Tensor) -> torch.Tensor:
    """[..., dim] to [..., 1 + 2 dim]: 1, x and x²."""
    return torch.cat([torch.ones_like(x[..., :1]), x, x * x], dim=-1)


def _in_whole_vectors(rows: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.pad(rows, (0, -rows.shape[1] % 32))


def _score(coefficients: torch.Tensor, sizes: np.ndarray, frames: torch.Tensor) -> torch.Tensor:
    densities = coefficients @ frames.T
    states = torch.repeat_interleave(sent(sizes, frames.device), output_size=len(coefficients))
    peaks = densities.new_full((len(sizes), len(frames)), -math.inf)
    peaks.scatter_reduce_(0, states[:, None].expand_as(densities), densities.detach(), "amax")
    return (peaks + torch.zeros_like(peaks).index_add(0, states, (densities - peaks[states]).exp()).log()).T
