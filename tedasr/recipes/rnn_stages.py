"""The stage that trains the recurrent language model."""

import json
import math
from pathlib import Path

import numpy as np
import torch

from tedasr.lm.factors import word_factors
from tedasr.lm.ngrams import UNKNOWN_ID
from tedasr.lm.rnn import RnnLm
from tedasr.lm.rnn_training import RnnOptions, RnnTraining, SentenceBatches, log_probabilities, quotas
from tedasr.lm.text import Text
from tedasr.recipes.fitting import Precision, fit
from tedasr.recipes.module_files import save_module
from tedasr.recipes.run import FIGURES, Run, stage
from tedasr.recipes.sources import Speech
from tedasr.recipes.system_files import RNN
from tedasr.recipes.text_stages import Texts

LEAST_COUNT = 3  # a rarer word has no embedding of its own
DROPOUT_PER_REPEAT = 0.08


@stage("lm", version=2, spread=True)
def recurrent_lm(
    run: Run, folder: Path, texts: Texts, weights: list[float], dev: Speech, options: RnnOptions, precision: Precision
) -> None:
    assert options.tokens
    assert options.width
    assert options.batch_tokens
    opened, words = texts.open(), texts.vocabulary()
    counts = np.sum([np.bincount(text.ids_in(words), text.counts(), len(words)) for text in opened], axis=0)
    factors = word_factors(
        opened, words, UNKNOWN_ID + 1 + int((counts[UNKNOWN_ID + 1 :] >= LEAST_COUNT).sum()), options.factored
    )
    network = RnnLm(words, factors.shape[1], int(factors.max()) + 1, options.width)
    network.factors.copy_(factors)

    sizes = np.array([text.predicted_tokens() for text in opened])
    tokens = quotas(sizes, np.array(weights), options.tokens)
    batches = SentenceBatches(opened, words, tokens.tolist(), options.batch_tokens)
    dropout = DROPOUT_PER_REPEAT * max(tokens.sum() / sizes.sum() - 1, 0)
    module = RnnTraining(network, batches, options.rate, dropout)
    fit(run, module, module.epochs, precision=precision)
    if not run.ranks.leads:
        return
    save_module(network, folder / RNN)
    figures = {"tokens": int(tokens.sum()), "dev_perplexity": round(_perplexity(network, Text.of(dev.sentences)), 2)}
    (folder / FIGURES).write_text(json.dumps(figures))


@torch.no_grad()
def _perplexity(network: RnnLm, text: Text) -> float:
    """Over the words in the vocabulary and the ends of sentences, as for the n-gram models."""
    total, count = 0.0, 0
    for batch in SentenceBatches([text], network.vocabulary, [text.predicted_tokens()], 2048):
        logs, words = log_probabilities(network.eval(), batch)
        total, count = total + float(logs[words != UNKNOWN_ID].sum()), count + int((words != UNKNOWN_ID).sum())
    return math.exp(-total / count)
