import itertools
import math
from collections import Counter

import kenlm
import numpy as np
import pytest

from tedasr.lm.arpa import write_arpa
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.perplexity import fit_to

WORDS = [f"w{number}" for number in range(300)]
ZIPF = 1 / np.arange(1, 301) ** 1.3


def text(sentences, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.choice(WORDS, rng.integers(1, 9), p=ZIPF / ZIPF.sum()).tolist() for _ in range(sentences)]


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


def as_kenlm(model, tmp_path):
    write_arpa(model, tmp_path / "lm.arpa")
    return kenlm.Model(str(tmp_path / "lm.arpa"))


def test_probabilities_are_those_of_modified_kneser_ney(tmp_path):
    reference, model = by_the_book(text(600), 3), as_kenlm(train_kneser_ney(text(600), WORDS, 3), tmp_path)
    for sentence in text(15, seed=1):
        padded = ["<s>", *sentence, "</s>"]
        expected = [math.log10(reference(padded[i], tuple(padded[max(i - 2, 0) : i]))) for i in range(1, len(padded))]
        assert [score for score, _, _ in model.full_scores(" ".join(sentence))] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("sentences", "order", "limit"), [(1, 3, None), (4, 5, None), (600, 1, None), (600, 3, 500)])
def test_every_history_has_a_distribution_that_sums_to_one(tmp_path, sentences, order, limit):
    model = train_kneser_ney(text(sentences), WORDS[:200], order, limit)
    queries = as_kenlm(model, tmp_path)
    assert len(model) <= (limit or math.inf)
    for history in itertools.chain([()], itertools.product(WORDS[:3], repeat=2), map(tuple, text(3))):
        last = (list(queries.full_scores(" ".join([*history, word]), eos=False))[-1] for word in model.vocabulary[1:])
        assert sum(10 ** score[0] for score in last) == pytest.approx(1, abs=1e-4)


def test_perplexity_leaves_out_unknown_words_and_counts_them(tmp_path):
    lines = ["-99 <s>", "-0.60206 </s>", "-2 <unk>", "-0.60206 YES", "-0.60206 no"]
    unigrams = "\n".join(line.replace(" ", "\t") for line in lines)
    (tmp_path / "lm").write_text(f"\\data\\\nngram 1=5\nngram 2=0\n\n\\1-grams:\n{unigrams}\n\n\\2-grams:\n\n\\end\\\n")
    assert fit_to(tmp_path / "lm", ["YES", "no"], [["yes", "maybe"], ["no", "no"]]) == pytest.approx((4, 25), abs=1e-3)
