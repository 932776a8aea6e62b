from pathlib import Path

import numpy as np
import pytest

from tedasr.corpus.types import Recording, Utterance
from tedasr.lm.ngrams import NgramModel, steps
from tedasr.supervision.biased_model import background_of, biased_model
from tedasr.supervision.filters import Checked, Filter, Word, accuracy, checked, is_mismatch, labels, references
from tedasr.supervision.matching import match_words

WRITTEN = "never said at all one two three four five a b c d e f g h and more".split()


def heard(*sentences):
    """Utterance n lasts from 20 n to 20 n + 15, and its word k from k + 1 to k + 1.6."""
    recording = Recording(Path("talk.wav"), "talk", 100, 1)
    for number, sentence in enumerate(sentences):
        words = [Word(word, 20 * number + k + 1, 20 * number + k + 1.6) for k, word in enumerate(sentence.split())]
        yield Checked(Utterance(recording, 20 * number, 20 * number + 15, "s"), words)


TALK = list(checked(list(heard("one two three four fine", "a b x d x x g h", "not written", "")), WRITTEN))
RUNS = [(20, 22.8, "a b"), (26.8, 35, "g h")]


def test_each_utterance_is_scored_against_its_own_stretch_of_the_subtitles():
    assert [each.wer for each in TALK] == [20, 37.5, np.inf, np.inf]
    assert [" ".join(each.words) for each in references(TALK)] == ["one two three four five", "a b c d e f g h"]
    assert accuracy(TALK, WRITTEN) == 47.4  # 10 errors in 19 words


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        (Filter.words, [(0, 4.8, "one two three four"), *RUNS]),
        (Filter.wer, [(0, 15, "one two three four fine")]),
        (Filter.both, [(0, 15, "one two three four fine"), *RUNS]),
    ],
)
def test_each_filter(chosen, expected):
    assert [(u.start, u.end, " ".join(u.words)) for u in labels(TALK, chosen, 30)] == expected


def test_a_text_is_a_mismatch_only_if_neither_side_is_covered():
    assert not is_mismatch(TALK, WRITTEN)
    assert not is_mismatch(list(checked(TALK, ["g", "h"])), ["g", "h"])
    other = "a b and so on to the end of another talk".split()
    assert is_mismatch(list(checked(TALK, other)), other)


def test_a_short_true_overlap_beats_long_unrelated_passages_and_no_word_matches_twice():
    rng = np.random.default_rng(0)
    unwritten, shared, unsaid = (rng.choice(300, size).astype(str).tolist() for size in (3000, 100, 3000))
    assert match_words(unwritten + shared, shared + unsaid, 3)[-100:].tolist() == list(range(100))
    assert match_words(list("abc"), list("abbc"), 2).tolist() == [0, 1, 3]


def test_the_biased_model_expects_its_script_and_allows_the_commonest_other_words():
    general = NgramModel.of_unigrams(
        ["<s>", "</s>", "<unk>", "rare", "the", "b"], np.log10([1e-9, 0.1, 0.1, 0.1, 0.5, 0.2])
    )
    model = biased_model(list("abcdef"), background_of(general, 2), trusting=True)
    assert "rare" not in model.vocabulary
    _, node = steps(model.trie, np.zeros(1, np.int32), model.ids(["c"]))
    chances = dict(
        zip(
            model.vocabulary,
            10 ** steps(model.trie, node.repeat(len(model.vocabulary)), model.ids(model.vocabulary))[0],
        )
    )
    assert sum(chances.values()) == pytest.approx(1, abs=1e-4)
    assert chances["d"] > 0.45 > 0.1 > chances["the"] > 0.03
