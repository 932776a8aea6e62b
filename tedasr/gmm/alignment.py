"""Alignments of training speech: a transition id for each frame of a shard."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from tedasr.corpus.types import Utterance
from tedasr.features.frames import Frames
from tedasr.graphs.compiler import training_graphs
from tedasr.hmm.contexts import UNALIGNED
from tedasr.hmm.model import Hmm
from tedasr.hmm.tree import Tree
from tedasr.search.acoustic import AcousticModel, Scorable
from tedasr.search.engine import AlignOptions, Engine
from tedasr.search.transitions import BETWEEN, FIRST, FIRST_STATE, FORWARD, LAST, POSITION_SHIFT, STATE_SHIFT
from tedasr.text.lexicon import SILENCE, Lexicon, is_event

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shard:
    frames: Frames
    utterances: Sequence[Utterance]

    @property
    def transcripts(self) -> list[tuple[str, ...]]:
        return [utterance.words or () for utterance in self.utterances]


@dataclass
class Aligner:
    engine: Engine
    lexicon: Lexicon
    options: AlignOptions
    device: torch.device
    _named: set[Utterance] = field(default_factory=set)

    def align(self, shard: Shard, hmm: Hmm, model: AcousticModel) -> Iterator[np.ndarray]:
        """Each utterance's alignment. One that does not align is named in the log, once, and marked UNALIGNED."""
        graphs = training_graphs(shard.transcripts, self.lexicon, hmm)
        paths = self.engine.align(
            graphs, (Scorable(model, frames) for frames in shard.frames.to(self.device)), self.options
        )
        for utterance, path in zip(shard.utterances, paths, strict=True):
            if not path.complete and utterance not in self._named:
                self._named.add(utterance)
                log.warning("%s does not align with its transcript, and is left out until it does.", utterance)
            yield path.transitions if path.complete else np.full_like(path.transitions, UNALIGNED)


def equal_alignment(shard: Shard, lexicon: Lexicon, tree: Tree) -> np.ndarray:
    """The flat start, for a monophone tree: first pronunciations between two silences, every state as long."""
    silence = _visits(tree, SILENCE, BETWEEN)
    words = {}
    for word in np.unique(lexicon.ids(word for transcript in shard.transcripts for word in transcript)):
        phones = lexicon.pronunciations[lexicon.first_pronunciation[word]]
        places = [FIRST * (index == 0) + LAST * (index == len(phones) - 1) for index in range(len(phones))]
        places = [BETWEEN] if is_event(word) else places
        words[word] = np.concatenate([_visits(tree, *pair) for pair in zip(phones, places, strict=True)])
    alignments = []
    for transcript, length in zip(shard.transcripts, shard.frames.lengths, strict=True):
        visits = np.concatenate([silence, *(words[word] for word in lexicon.ids(transcript)), silence])
        visit = np.arange(length) * len(visits) // length
        fits = len(visits) <= length
        alignments.append(visits[visit] | FORWARD * np.diff(visit, prepend=-1) if fits else np.full(length, UNALIGNED))
    return np.concatenate(alignments).astype(np.int32)


def _visits(tree: Tree, phone: int, position: int) -> np.ndarray:
    states = tree.children[tree.roots[phone, : tree.lengths[phone]]]
    return states << STATE_SHIFT | position << POSITION_SHIFT | FIRST_STATE * (np.arange(len(states)) == 0)
