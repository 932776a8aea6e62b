"""Training steps as CUDA graphs. A GPU finishes a small network's kernels sooner than Python can launch them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from lightning import LightningModule

STEPS_BEFORE_RECORDING = 3  # libraries set themselves up in these, which a graph cannot hold


class _Recording(NamedTuple):
    graph: "torch.cuda.CUDAGraph"
    batch: list[torch.Tensor]  # a replay reads these, and writes the rest
    outputs: tuple[torch.Tensor, torch.Tensor]
    gradients: Sequence[torch.Tensor | None]


class ReplayedTraining(LightningModule):
    """`forward` takes a batch, and gives its loss and a figure to log.

    If `replayable`, it must launch the same kernels for every batch of one size, and never wait for them.
    """

    def __init__(self, replayable: bool = True) -> None:
        super().__init__()
        self._replayable, self._steps = replayable, 0
        self._recording: _Recording | None = None

    def step(self, *batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if self._steps == STEPS_BEFORE_RECORDING and self._can_replay():
            self._recording = self._record([each.clone() for each in batch])
        self._steps += 1
        if not (recording := self._recording) or len(batch[0]) != len(recording.batch[0]):
            loss, figure = self(*batch)
            return loss, figure
        for place, values in zip(recording.batch, batch, strict=True):
            place.copy_(values)
        recording.graph.replay()
        return recording.outputs

    def backward(self, loss: torch.Tensor, *arguments: Any, **named: Any) -> None:
        if loss.requires_grad or not self._recording:
            super().backward(loss, *arguments, **named)
        else:
            for parameter, gradient in zip(self.parameters(), self._recording.gradients, strict=True):
                parameter.grad = gradient

    def on_train_end(self) -> None:
        self._recording, self._steps = None, 0  # the weights are about to move

    def _can_replay(self) -> bool:
        """Several ranks, and half precision's scaling of the loss, need autograd to run."""
        return self._replayable and self.on_gpu and self.trainer.world_size == 1 and self.trainer.scaler is None

    def _record(self, batch: list[torch.Tensor]) -> _Recording:
        # Autograd ties a parameter to the stream of its earlier steps, which a recording must not touch.
        twins = {name: parameter.detach().requires_grad_() for name, parameter in self.named_parameters()}
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            loss, figure = torch.func.functional_call(self, twins, tuple(batch))
            with torch.autocast("cuda", enabled=False):
                found = torch.autograd.grad(loss, list(twins.values()), allow_unused=True)
            gradients = [each if each is None else each.contiguous() for each in found]  # as fused optimisers want
        return _Recording(graph, batch, (loss.detach(), figure.detach()), gradients)
