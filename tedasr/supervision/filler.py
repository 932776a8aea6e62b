"""A model of speech that is not in the script, which needs no training."""

from dataclasses import dataclass

import torch

from tedasr.hmm.tree import Tree
from tedasr.search.acoustic import AcousticModel
from tedasr.text.lexicon import SPOKEN_NOISE

RANK = 0.08  # the share of states that fit a frame better than the filler does
SAMPLED_EVERY = 4


@dataclass(frozen=True)
class WithFiller:
    """Spoken noise scores as a good state does but not the best, whatever the model and however noisy the speech."""

    model: AcousticModel
    tree: Tree

    @property
    def context(self) -> int:
        return self.model.context

    def log_likelihoods(self, window: torch.Tensor, states: torch.Tensor | None = None) -> torch.Tensor:
        scores = self.model.log_likelihoods(window)
        sample = scores[:, ::SAMPLED_EVERY]
        filler = sample.topk(max(round(RANK * sample.shape[1]), 1), sorted=False).values.amin(1, keepdim=True)
        scores[:, torch.from_numpy(self.tree.phones == SPOKEN_NOISE).to(scores.device)] = filler
        return scores if states is None else scores[:, states]
