"""A language model that expects a talk's own script, and still lets the speaker depart from it."""

from collections.abc import Sequence

import numpy as np

from tedasr.lm.interpolation import interpolate
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.ngrams import END_ID, NEVER, SPECIAL_WORDS, NgramModel
from tedasr.lm.text import Text

ORDER = 4
SCRIPT_WEIGHT = 0.9
END_OF_UTTERANCE = 0.1


def background_of(model: NgramModel, words: int) -> NgramModel:
    """A unigram of the commonest words. It is built into every talk's graph, so it must be small."""
    logs = model.trie.log_probabilities[model.levels()[0]][len(SPECIAL_WORDS) :]
    common = np.argsort(-logs, kind="stable")[:words]
    chances = np.r_[np.full(len(SPECIAL_WORDS), 10**NEVER), 10.0 ** logs[common].astype(np.float64)]
    chances *= (1 - END_OF_UTTERANCE) / chances.sum()
    chances[END_ID] = END_OF_UTTERANCE
    vocabulary = [*SPECIAL_WORDS, *(model.vocabulary[len(SPECIAL_WORDS) + word] for word in common)]
    return NgramModel.of_unigrams(vocabulary, np.log10(chances))


def biased_model(words: Sequence[str], background: NgramModel, trusting: bool) -> NgramModel:
    """The script is one sentence, since pauses need not fall where its stops do.

    Nearly all its n-grams come once, so Kneser-Ney takes most of their counts away. If `trusting`, each counts twice.
    """
    text = Text.of([words] * (1 + trusting))
    return interpolate([train_kneser_ney(text, text.words, ORDER), background], [SCRIPT_WEIGHT, 1 - SCRIPT_WEIGHT])
