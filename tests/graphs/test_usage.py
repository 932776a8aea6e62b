import numpy as np
import pytest

from tedasr.graphs.usage import SILENCE_PRIOR, estimate_usage
from tedasr.hmm.tree import monophone_tree
from tedasr.search.transitions import BETWEEN, FIRST_STATE, FORWARD, POSITION_SHIFT, STATE_SHIFT
from tests.toy import LEXICON, PHONES, pronunciations_of, spell


def aligned(words, variants, silences):
    phones = spell([pronunciations_of(word)[variant] for word, variant in zip(words, variants, strict=True)], silences)
    phones = [(phone, BETWEEN if LEXICON.phones[phone] == "<cough>" else position) for phone, position in phones]
    loops = [phone << STATE_SHIFT | position << POSITION_SHIFT | FIRST_STATE for phone, position in phones]
    return words, np.array([transition for loop in loops for transition in (loop | FORWARD, loop)])


def test_usage_is_counted_from_alignments():
    utterances = [
        aligned(["ca", "a", "ca"], [1, 0, 1], [1, 1, 0, 1]),
        aligned(["ca", "<cough>", "unheard", "ca"], [1, 0, 0, 0], [0, 0, 1, 0, 0]),
    ]
    usage = estimate_usage(utterances, LEXICON, monophone_tree(np.ones(PHONES, np.int32)))
    assert usage.pronunciations == {"ca": [2 / 4, 1], "a": [1, 1 / 2]}
    assert usage.silence == pytest.approx((1 + 1) / (4 + 2))
    assert usage.silence_after["ca"] == pytest.approx((1 + SILENCE_PRIOR / 3) / (2 + SILENCE_PRIOR))
    assert usage.events == {"<cough>": pytest.approx(1 / 7)}
