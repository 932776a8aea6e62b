"""The part of a system that hears: its features, its adaptation and its acoustic model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import torch
from torch import nn

from tedasr.adaptation.regression_tree import grow_regression_tree
from tedasr.corpus.types import Utterance, by_speaker
from tedasr.features.cepstra import frame_shift_of
from tedasr.features.chain import extract
from tedasr.features.shards import in_parts_of
from tedasr.gmm.model import Gmm
from tedasr.hmm.tree import Tree
from tedasr.recipes import system_files as names
from tedasr.recipes.adapter import AdaptationOptions, Adapter, Search
from tedasr.recipes.module_files import load_for_inference
from tedasr.recipes.system_files import load_for_search, load_gmm_for_search, load_hmm
from tedasr.search.acoustic import AcousticModel, Scorable

HOURS_AT_ONCE = 1.0  # of talks that go through each pass together
LONGEST_TALK = 0.5  # hours; a longer one is normalised and adapted in parts, so that memory does not follow its length


@dataclass(frozen=True)
class Acoustics:
    features: nn.Module
    adapter: Adapter
    encoder: nn.Module | None
    model: AcousticModel
    device: torch.device

    @classmethod
    def from_files(
        cls, files: Mapping[str, Path], options: AdaptationOptions, mllr: bool, device: torch.device
    ) -> "Acoustics":
        model = load_for_search(files[names.NETWORK if names.NETWORK in files else names.GMM], device)
        return cls.around(model, load_hmm(files[names.HMM]).tree, files, options, mllr, device)

    @classmethod
    def around(
        cls,
        model: AcousticModel,
        tree: Tree,
        files: Mapping[str, Path],
        options: AdaptationOptions,
        mllr: bool,
        device: torch.device,
    ) -> "Acoustics":
        """A model that is in memory, with its features and adaptation from files."""
        wanted = (names.FIRST_PASS, names.SECOND_PASS, names.CANONICAL)
        gmms = {name: load_gmm_for_search(files[name], device) for name in wanted if name in files}
        adapter = Adapter(
            tree,
            options,
            gmms.get(names.FIRST_PASS),
            gmms.get(names.SECOND_PASS),
            gmms.get(names.CANONICAL),
            load_for_inference(files[names.ADAPTED_FEATURES], device) if names.ADAPTED_FEATURES in files else None,
            [load_gmm_for_search(files[name], device) for name in names.GENDER_GMMS if name in files],
            grow_regression_tree(model) if mllr and isinstance(model, Gmm) else None,
        )
        encoder = load_for_inference(files[names.ENCODER], device) if names.ENCODER in files else None
        return cls(load_for_inference(files[names.FEATURES], device), adapter, encoder, model, device)

    @property
    def frame_shift(self) -> float:
        return frame_shift_of(self.features)

    def adapted(self, utterances: list[Utterance], search: Search) -> Iterator[tuple[list[Utterance], list[Scorable]]]:
        """An hour at a time and speaker by speaker, ready for the full pass."""
        talks = [
            list(chain.from_iterable(part))
            for talk in by_speaker(utterances)
            for part in in_parts_of([[utterance] for utterance in talk], LONGEST_TALK)
        ]
        for some in in_parts_of(talks, HOURS_AT_ONCE):
            frames = list(extract(self.features, some, self.device))
            speech = self.adapter.adapt(self.model, frames, search)
            if self.encoder:
                pairs = zip(speech, chain.from_iterable(extract(self.encoder, some, self.device)), strict=True)
                speech = [each._replace(frames=torch.cat([each.frames, more], dim=1)) for each, more in pairs]
            yield list(chain.from_iterable(some)), speech
