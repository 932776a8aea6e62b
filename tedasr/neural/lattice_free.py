"""MMI without lattices: the rivals are all the paths through a bigram of tied states (Xiong and others, 2016).

A network that is trained on single frames learns which states tend to follow which, and the search then counts that
knowledge twice. Here the bigram supplies it, so the network is left with what the sound adds.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from tedasr.hmm.model import Hmm
from tedasr.neural.cross_entropy import CrossEntropyOptions, CrossEntropyTraining
from tedasr.neural.network import Network

RUN = 64  # frames in a row
TOLERANCE = 5  # frames by which a state may move from where it was aligned
LEAK = 1e-4  # the chance in each frame of jumping to any state, so that no path is ever lost
LOWEST_SCORE = -30.0

Step = Callable[[torch.Tensor], torch.Tensor]


@dataclass
class LatticeFreeOptions:
    epochs: int = 4
    rate: float = 0.0015
    acoustic_scale: float = 0.14
    smoothing: float = 0.02  # the weight of cross-entropy


@dataclass(frozen=True)
class StateBigram:
    onward: torch.Tensor  # sparse [to, from]
    backward: torch.Tensor  # its transpose
    loops: torch.Tensor  # [states]: its diagonal
    entries: torch.Tensor  # [states, 1]: where a path starts

    @classmethod
    def estimate(cls, alignments: Iterable[np.ndarray], hmm: Hmm, device: torch.device) -> "StateBigram":
        """From each frame's tied state. Staying and leaving cost what they do in a decoding graph."""
        size, (loops, exits) = hmm.tree.num_states, torch.from_numpy(hmm.transition_costs()).neg().exp().T
        counts = torch.zeros(size, size)
        for states in alignments:
            visits = torch.from_numpy(states[states >= 0]).long().unique_consecutive()
            counts.index_put_((visits[:-1], visits[1:]), torch.ones(()), accumulate=True)
        totals = counts.sum(1, keepdim=True) + 1e-3
        steps = counts.mul_(exits[:, None] / totals).diagonal_scatter(loops)
        with warnings.catch_warnings(action="ignore"):  # that this sparse format is in beta
            parts = steps.T.to_sparse_csr(), steps.to_sparse_csr(), loops, totals / totals.sum()
            return cls(*(part.to(device) for part in parts))

    def posteriors(self, likelihoods: torch.Tensor) -> torch.Tensor:
        """Of every state, over all paths. Both are [frames, states, runs]."""
        return _forward_backward(
            likelihoods,
            self.entries,
            lambda alpha: (self.onward @ alpha).add_(self.entries, alpha=LEAK),
            lambda beta: (self.backward @ beta).add_(self.entries.T @ beta, alpha=LEAK),
        )

    def reference_posteriors(
        self, likelihoods: torch.Tensor, states: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Over the paths that visit the aligned `states` [frames, runs] in order, each near its time.

        Returns each visit's state and its posterior, both [frames, visits, runs].
        """
        frames, numbers = len(states), torch.arange(len(states), device=states.device)
        visit = (states.diff(dim=0, prepend=states[:1]) != 0).cumsum(0)
        visited = torch.zeros_like(states).scatter_(0, visit, states)
        earliest, latest = (visit[(numbers + shift).clamp(0, frames - 1), None] for shift in (-TOLERANCE, TOLERANCE))
        near, loops = (earliest <= numbers[:, None]) & (numbers[:, None] <= latest), self.loops[visited]
        places, pad = visited.expand(frames, -1, -1), torch.nn.functional.pad
        posteriors = _forward_backward(
            likelihoods.gather(1, places).double() * near,
            torch.ones_like(loops),
            lambda alpha: loops * alpha + pad(alpha[:-1], (0, 0, 1, 0)),
            lambda beta: loops * beta + pad(beta[1:], (0, 0, 0, 1)),
        )
        return places, posteriors.float()


def _forward_backward(likelihoods: torch.Tensor, first: torch.Tensor, onward: Step, backward: Step) -> torch.Tensor:
    """γ ∝ α β, where α(t) = p(t) onward(α(t - 1)) and β(t - 1) = backward(p(t) β(t)), each scaled to a sum of 1."""
    gammas, arriving = torch.empty_like(likelihoods), first
    for alpha, likelihood in zip(gammas, likelihoods, strict=True):
        arriving = onward(_normalised(torch.mul(arriving, likelihood, out=alpha)))
    beta = torch.ones_like(likelihoods[0])
    for frame in reversed(range(len(likelihoods))):
        _normalised(gammas[frame].mul_(beta))
        beta = backward(_normalised(beta.mul_(likelihoods[frame])))
    return gammas


def _normalised(values: torch.Tensor) -> torch.Tensor:
    return values.mul_(values.sum(0).reciprocal_())


class LatticeFreeTraining(CrossEntropyTraining):
    """Its batches are made of runs of RUN frames."""

    def __init__(
        self, network: Network, options: CrossEntropyOptions, dim: int, bigram: StateBigram, own: LatticeFreeOptions
    ) -> None:
        super().__init__(network, options, dim)
        self.bigram, self.own = bigram, own

    def loss(self, logits: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """A stand-in that has the criterion's gradient."""
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            logs, runs = logits.log_softmax(1), len(states) // RUN
            likelihoods = logs.new_empty(RUN, logs.shape[1], runs, dtype=torch.float32)
            likelihoods.copy_(logs.view(runs, RUN, -1).permute(1, 2, 0)).sub_(self.network.log_priors[:, None])
            likelihoods.mul_(self.own.acoustic_scale).clamp_(min=LOWEST_SCORE).exp_()
            rivals = self.bigram.posteriors(likelihoods)
            places, reference = self.bigram.reference_posteriors(likelihoods, states.view(runs, RUN).T)
            self.log_mean("frame_accuracy", (rivals.gather(1, places) * reference).sum() / len(states))
            gradient = torch.empty_like(logs)
            gradient.view(runs, RUN, -1).copy_(rivals.scatter_add_(1, places, -reference).permute(2, 0, 1))
            gradient.add_(logs.exp_(), alpha=self.own.smoothing)
            gradient.scatter_add_(1, states[:, None], gradient.new_full((len(states), 1), -self.own.smoothing))
        return _WithGradient.apply(logits, gradient)


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
        context.gradient = gradient
        return logits.new_zeros((), dtype=torch.float32)

    @staticmethod
    def backward(context: Any, outer: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.gradient.mul_(outer / len(context.gradient)), None
