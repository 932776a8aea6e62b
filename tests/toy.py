"""A toy language, and frames drawn from known Gaussians for it."""

from pathlib import Path

import numpy as np
import torch

from tedasr.corpus.types import Recording, Utterance
from tedasr.features.frames import Frames
from tedasr.gmm.alignment import Shard
from tedasr.hmm.clustering import grow_tree
from tedasr.hmm.moments import ContextMoments
from tedasr.search.transitions import BETWEEN, FIRST, INSIDE, LAST, ONLY
from tedasr.text.lexicon import SHORT_PAUSE, SILENCE, SPOKEN_NOISE, Lexicon
from tedasr.text.words import EVENTS

LEXICON = Lexicon(
    {
        "a": [("A",), ("C",)],
        "ab": [("A", "B")],
        "abc": [("A", "B", "C")],
        "abbe": [("A", "B")],
        "ca": [("C", "A"), ("C", "B", "A")],
        "bd": [("B", "D")],
    }
)
PHONES = len(LEXICON.phones)
DIM = 4
STATE_MEANS = 3 * np.random.default_rng(7).normal(size=(PHONES, 3, DIM))


def random_tree(lengths, states, seed=0):
    """A tree in which every kind of question matters."""
    rng = np.random.default_rng(seed)
    contexts = np.array(
        [
            (phone, state, left, right, position)
            for phone in range(PHONES)
            for state in range(lengths[phone])
            for left in range(PHONES)
            for right in range(PHONES)
            for position in (INSIDE, FIRST, LAST, ONLY)
        ]
    )
    effects = rng.normal(size=(5, PHONES, DIM))
    means = sum(effects[column, contexts[:, column]] for column in range(5))
    moments = 100 * np.column_stack([np.ones(len(means)), means, means**2 + 1])
    return grow_tree(ContextMoments(contexts, moments), np.asarray(lengths, np.int32), states, 1)


def spell(pronunciations, silences):
    """(phone, position) pairs, with a silence before word i where `silences[i]`, and last where `silences[-1]`."""
    phones = []
    for pronunciation, silence in zip([*pronunciations, ()], silences, strict=True):
        phones += [(SILENCE, BETWEEN)] * int(silence)
        phones += [(p, FIRST * (i == 0) + LAST * (i == len(pronunciation) - 1)) for i, p in enumerate(pronunciation)]
    return phones


def pronunciations_of(word):
    spelt = LEXICON.entries.get(word)
    spelt = spelt or [[word if word in EVENTS else LEXICON.phones[SPOKEN_NOISE]]]
    return [tuple(map(LEXICON.phones.index, variant)) for variant in spelt]


def spoken_shard(utterances, seed, vocabulary=("ab", "abc", "bd", "ca", "a")):
    """A shard, and the phone of each of its frames. Each state lasts 4 frames on average."""
    rng = np.random.default_rng(seed)
    frames, described, truth = [], [], []
    for number in range(utterances):
        words = tuple(rng.choice(vocabulary, rng.integers(2, 6)).tolist())
        silences = [True, *(rng.random(len(words) - 1) < 0.2), True]
        phones = [phone for phone, _ in spell([pronunciations_of(word)[0] for word in words], silences)]
        visits = [
            (phone, state)
            for phone in phones
            for state in range(1 if phone == SHORT_PAUSE else 3)
            for _ in range(rng.integers(2, 7))
        ]
        frames.append(
            torch.from_numpy(STATE_MEANS[tuple(np.array(visits).T)] + rng.normal(size=(len(visits), DIM))).float()
        )
        recording = Recording(Path(f"talk{seed}.wav"), f"talk{seed}", 1000.0, 1)
        described.append(Utterance(recording, number, number + 1, "speaker", words))
        truth += [phone for phone, _ in visits]
    return Shard(Frames.pack(frames), described), np.array(truth)
