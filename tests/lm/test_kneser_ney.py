import math
from collections import Counter

import numpy as np
import pytest

from tedasr.lm import counting
from tedasr.lm import text as text_module
from tedasr.lm.perplexity import fit_to
from tests.lm.texts import WORDS, as_kenlm, assert_normalised, ngrams_of, text


def by_the_book(sentences, order):
    """p(word | history), straight from Chen and Goodman's recursion."""
    padded = [["<s>", *sentence, "</s>"] for sentence in sentences]
    raw = Counter(tuple(s[i : i + n]) for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    preceded = Counter(ngram[1:] for ngram in raw)
    counts = {g: c if len(g) == order or g[0] == "<s>" else preceded[g] for g, c in raw.items() if g != ("<s>",)}

    def probability(word, history):
        lower = probability(word, history[1:]) if history else 1 / (sum(len(g) == 1 for g in counts) + 1)
        seen = {g[-1]: c for g, c in counts.items() if g[:-1] == history}
        if not seen:
            return lower
        n = Counter(c for g, c in counts.items() if len(g) == len(history) + 1)
        y = n[1] / (n[1] + 2 * n[2])
        discount = [0] + [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        freed = sum(discount[min(c, 3)] for c in seen.values())
        return (seen.get(word, 0) - discount[min(seen.get(word, 0), 3)] + freed * lower) / sum(seen.values())

    return probability


@pytest.mark.parametrize(("order", "shard_tokens"), [(2, 10**6), (3, 10**6), (3, 200), (4, 200)])
def test_probabilities_are_those_of_modified_kneser_ney(tmp_path, monkeypatch, order, shard_tokens):
    monkeypatch.setattr(counting, "SHARD_TOKENS", shard_tokens)
    monkeypatch.setattr(text_module, "PIECE", shard_tokens)
    reference, model = by_the_book(text(600), order), as_kenlm(ngrams_of(text(600), order), tmp_path)
    for sentence in [*text(15, seed=1), *text(5)]:
        padded = ["<s>", *sentence, "</s>"]
        histories = [tuple(padded[max(i + 1 - order, 0) : i]) for i in range(1, len(padded))]
        expected = [math.log10(reference(word, history)) for word, history in zip(padded[1:], histories, strict=True)]
        assert [score for score, _, _ in model.full_scores(" ".join(sentence))] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("sentences", "order", "limit"), [(1, 3, None), (4, 6, None), (600, 1, None), (600, 3, 500)])
def test_every_history_has_a_distribution_that_sums_to_one(tmp_path, sentences, order, limit):
    model = ngrams_of(text(sentences), order, limit, WORDS[:200])
    assert len(model) <= (limit or math.inf)
    assert_normalised(model, tmp_path)


def test_keys_too_large_to_pack_are_counted_the_same():
    keys = np.random.default_rng(0).integers(0, 9, 100) << 59
    for found, expected in zip(counting._distinct(keys), np.unique(keys, False, True, True), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_perplexity_leaves_out_unknown_words_and_counts_them(tmp_path):
    lines = ["-99 <s>", "-0.60206 </s>", "-2 <unk>", "-0.60206 YES", "-0.60206 no"]
    unigrams = "\n".join(line.replace(" ", "\t") for line in lines)
    (tmp_path / "lm").write_text(f"\\data\\\nngram 1=5\nngram 2=0\n\n\\1-grams:\n{unigrams}\n\n\\2-grams:\n\n\\end\\\n")
    assert fit_to(tmp_path / "lm", ["YES", "no"], [["yes", "maybe"], ["no", "no"]]) == pytest.approx((4, 25), abs=1e-3)
