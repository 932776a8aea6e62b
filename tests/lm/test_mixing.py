import numpy as np
import pytest

from tedasr.lm.interpolation import best_weights, interpolate, word_probabilities
from tedasr.lm.ngrams import SPECIAL_WORDS, text_log_probabilities
from tedasr.lm.pruning import prune, relative_entropies
from tedasr.lm.selection import select
from tedasr.lm.storage import load_ngrams, save_ngrams
from tedasr.lm.text import Text
from tedasr.lm.vocabulary import choose_vocabulary, respelt_text
from tests.lm.texts import WORDS, as_kenlm, assert_normalised, distribution, ngrams_of, text


def spelt_ngrams(model):
    ngrams = [()]
    for parent, word in zip(model.parents()[1:], model.trie.words[1:], strict=True):
        ngrams.append((*ngrams[parent], model.vocabulary[word]))
    return ngrams[1:]


def test_a_stored_model_answers_as_kenlm_does(tmp_path):
    save_ngrams(ngrams_of(text(300), 4, words=WORDS), tmp_path / "lm")
    model, sentences = load_ngrams(tmp_path / "lm"), [*text(20, seed=1), *text(20)]
    (tokens,), queries = Text.of(sentences).pieces(model.vocabulary), as_kenlm(model, tmp_path)
    expected = [[0, *(score for score, _, _ in queries.full_scores(" ".join(words)))] for words in sentences]
    np.testing.assert_allclose(text_log_probabilities(model.trie, tokens), np.concatenate(expected), atol=1e-5)


def test_each_ngram_of_a_mixture_has_the_weighted_sum_even_where_vocabularies_and_orders_differ(tmp_path):
    parts = [ngrams_of(text(60), 3), ngrams_of(text(40, 1, WORDS[:2] + WORDS[:1:-1]), 2)]
    mixed, judges = interpolate(parts, [0.3, 0.7]), [as_kenlm(part, tmp_path) for part in parts]
    assert set(spelt_ngrams(mixed)) == {*spelt_ngrams(parts[0]), *spelt_ngrams(parts[1])}
    queries = as_kenlm(mixed, tmp_path)
    for *history, word in spelt_ngrams(mixed)[1:]:
        own = [
            distribution(judge, history, [word])[0] * (word in part.vocabulary) for judge, part in zip(judges, parts)
        ]
        assert distribution(queries, history, [word])[0] == pytest.approx(0.3 * own[0] + 0.7 * own[1], rel=1e-4)
    assert_normalised(mixed, tmp_path)


def test_em_finds_the_shares_in_which_dev_was_drawn():
    parts = [ngrams_of(text(3000, 0, words), 1, words=WORDS) for words in (WORDS, WORDS[::-1])]
    dev = Text.of(text(300, 1) + text(900, 2, WORDS[::-1]))
    np.testing.assert_allclose(best_weights(word_probabilities(parts, dev)), [0.25, 0.75], atol=0.02)


def test_an_ngrams_worth_is_the_divergence_that_its_loss_causes(tmp_path):
    model = ngrams_of(text(80), 2)
    queries, words = as_kenlm(model, tmp_path), model.vocabulary[1:]
    ngrams, unigrams = spelt_ngrams(model), distribution(queries, [], words)
    for node in range(len(model.vocabulary) + 1, len(model), 17):
        history, word = ngrams[node - 1]
        whole = distribution(queries, [history], words)
        stays = np.array([(history, other) in ngrams and other != word for other in words])
        without = np.where(stays, whole, unigrams * (1 - whole[stays].sum()) / (1 - unigrams[stays].sum()))
        chance = unigrams[words.index("</s>" if history == "<s>" else history)]
        assert relative_entropies(model)[node] == pytest.approx(chance * whole @ np.log(whole / without), 0.01, 1e-6)


def test_pruning_meets_its_size_and_loses_less_than_a_count_cutoff(tmp_path):
    whole, cut = ngrams_of(text(2000), 3), ngrams_of(text(2000), 3, 1500)
    pruned = prune(whole, len(cut))
    assert 0.95 * len(cut) < len(pruned) <= len(cut)
    assert_normalised(pruned, tmp_path)
    ours, theirs = np.log(word_probabilities([pruned, cut], Text.of(text(2000)))).mean(1)
    assert ours > theirs
    assert len(prune(whole, 1)) == len(whole.vocabulary)


def test_selection_keeps_the_sentences_that_are_like_the_domains():
    other = Text.of(text(1000, 2) + text(3000, 3, WORDS[::-1]))
    chosen = select([Text.of(text(200))], other, [*SPECIAL_WORDS, *WORDS], Text.of(text(300, 1))).chosen
    assert chosen[:1000].mean() > 0.9
    assert chosen[1000:].mean() < 0.4


def test_the_vocabulary_is_the_known_words_in_use_and_the_commonest_others():
    known = {"the", "cafe", "unused"}
    words = respelt_text(Text.of([["the", "the", "the", "café", "blog", "blog", "vlog", "语", "语"]]), known)
    assert choose_vocabulary([words], known, str.isascii, 1) == [*SPECIAL_WORDS, "the", "blog", "cafe"]
