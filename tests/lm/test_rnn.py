import numpy as np
import pytest
import torch
from lightning import Trainer

from tedasr.lm import rnn
from tedasr.lm.factors import word_classes, word_factors
from tedasr.lm.rnn import RnnLm
from tedasr.lm.rnn_training import PADDING, RnnTraining, SentenceBatches, log_probabilities
from tedasr.lm.text import Text
from tests.gmm.flat_start import QUIET


def network_for(text, factored=True, width=32):
    factors = word_factors([text], text.words, len(text.words), factored)
    network = RnnLm(text.words, factors.shape[1], int(factors.max()) + 1, width)
    network.factors.copy_(factors)
    return network


def test_the_clusters_make_one_distribution(device, monkeypatch):
    monkeypatch.setattr(rnn, "CLUSTER_STARTS", (5, 9, 100))
    network = network_for(Text.of([list("abcdefghijklm")])).to(device)
    outputs, _ = network.read(torch.tensor([[0, 4], [7, 12]]))
    rows, words = torch.cartesian_prod(torch.arange(4), torch.arange(16)).T.contiguous()
    totals = network.log_probabilities(outputs.flatten(0, 1), words, rows).exp().view(4, 16).sum(1)
    torch.testing.assert_close(totals, torch.ones_like(totals))


@pytest.mark.parametrize("factored", [True, False])
def test_it_learns_what_no_four_gram_can(device, factored):
    rng = np.random.default_rng(0)
    text = Text.of([[first, *"xxxxx", first] for first in rng.choice(list("abc"), 1500)])
    network, batches = network_for(text, factored), SentenceBatches([text], text.words, [24_000], 96)
    module = RnnTraining(network, batches, 0.03, 0)
    Trainer(accelerator=device.type, devices=1, max_epochs=module.epochs, **QUIET).fit(module)
    logs, _ = log_probabilities(network.cpu(), torch.from_numpy(text.tokens[:9, None]).long())
    assert logs[6].exp() > 0.7  # by chance it would be a third


def test_batches_give_each_text_its_quota_and_cut_long_sentences():
    texts = [Text.of([["a"] * 150, ["a"]]), Text.of([["b", "b"]] * 500)]
    batches = list(SentenceBatches(texts, [*texts[0].words, "b"], [2 * 153, 300], 100))
    predicted = torch.cat([batch[1:].flatten() for batch in batches])
    assert predicted[predicted != PADDING].bincount().tolist() == [0, 2 * 2 + 100, 0, 2 * 151, 200]
    assert max(map(len, batches)) == 65


def test_words_in_the_same_places_share_a_class(monkeypatch):
    monkeypatch.setattr("tedasr.lm.factors.CONTEXT_WORDS", 5)
    text = Text.of(
        [["the"], ["to"], *(["the", noun] for noun in ("cat", "dog")), *(["to", verb] for verb in ("go", "be"))]
    )
    classes = dict(zip(text.words, word_classes([text], text.words), strict=True))
    assert classes["cat"] == classes["dog"] != classes["go"] == classes["be"]
