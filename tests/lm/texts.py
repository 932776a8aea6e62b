"""Random texts, their models, and kenlm as the judge of those."""

import itertools

import kenlm
import numpy as np
import pytest

from tedasr.lm.arpa_writing import write_arpa
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.ngrams import SPECIAL_WORDS
from tedasr.lm.text import Text

WORDS = [f"w{number}" for number in range(300)]
ZIPF = 1 / np.arange(1, 301) ** 1.3


def text(sentences, seed=0, words=WORDS):
    rng = np.random.default_rng(seed)
    return [rng.choice(words, rng.integers(1, 9), p=ZIPF / ZIPF.sum()).tolist() for _ in range(sentences)]


def ngrams_of(sentences, order, max_ngrams=None, words=None):
    encoded = Text.of(sentences)
    return train_kneser_ney(encoded, [*SPECIAL_WORDS, *words] if words else encoded.words, order, max_ngrams)


def as_kenlm(model, tmp_path):
    write_arpa(model, tmp_path / "lm.arpa")
    return kenlm.Model(str(tmp_path / "lm.arpa"))


def distribution(queries, history, words):
    """After a history that need not start a sentence."""
    scores = (list(queries.full_scores(" ".join([*history, word]), bos=False, eos=False))[-1] for word in words)
    return np.array([10 ** score[0] for score in scores])


def assert_normalised(model, tmp_path):
    queries = as_kenlm(model, tmp_path)
    for history in [(), *itertools.product(WORDS[:3], repeat=2), *(["<s>", *words] for words in [[], *text(3)])]:
        assert distribution(queries, history, model.vocabulary[1:]).sum() == pytest.approx(1, abs=1e-4)
