"""Queries, through kenlm."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import kenlm

from tedasr.text.words import UNKNOWN, fold, without_marks

HIGHEST_ORDER = 6  # that kenlm is built for


class Fit(NamedTuple):
    perplexity: float  # over the words in the vocabulary, and the ends of sentences
    out_of_vocabulary: float  # per cent of words


def fit_to(arpa: Path, vocabulary: Sequence[str], sentences: Iterable[Sequence[str]]) -> Fit:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    model = kenlm.Model(os.fsencode(arpa), config)
    spellings = {fold(word): word for word in vocabulary}
    total, scored, words, unknown = 0.0, 0, 0, 0
    for sentence in sentences:
        spelt = [spellings.get(word, UNKNOWN) for word in without_marks(sentence)]
        words += len(spelt)
        for log_probability, _, is_unknown in model.full_scores(" ".join(spelt)):
            unknown += is_unknown
            scored += not is_unknown
            total += 0 if is_unknown else log_probability
    return Fit(10 ** (-total / scored), 100 * unknown / max(words, 1))
