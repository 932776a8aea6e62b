"""The stages that read, train, mix and prune n-gram models."""

import json
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from tedasr.errors import InputError
from tedasr.limits import GRAPH_NGRAMS, VOCABULARY_WORDS, require_at_most
from tedasr.lm.arpa_reading import promised_counts, read_arpa
from tedasr.lm.arpa_writing import write_arpa
from tedasr.lm.interpolation import best_weights, interpolate, perplexity, word_probabilities
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.ngrams import NEVER, SPECIAL_WORDS, NgramModel
from tedasr.lm.perplexity import HIGHEST_ORDER, fit_to
from tedasr.lm.pruning import prune
from tedasr.lm.storage import load_ngrams, save_ngrams
from tedasr.lm.text import Text
from tedasr.lm.vocabulary import out_of_vocabulary, total_counts
from tedasr.recipes.cache import File
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.run import FIGURES, Run, stage
from tedasr.recipes.sources import SourceFile, Speech
from tedasr.recipes.system_files import ARPA, LM
from tedasr.recipes.text_stages import Texts
from tedasr.text.words import fold

LISTED_WORD = 1e-4  # the probability of each word of a user's list
ALL_LISTED_WORDS = 0.05


@stage("lm", version=1)
def read_lm(run: Run, folder: Path, arpa: SourceFile, dictionary: Dictionary) -> None:
    counts, remedy = promised_counts(arpa.path), f"Prune {arpa.path}"
    require_at_most(sum(counts[:1]), VOCABULARY_WORDS, "lm.arpa has {} words", remedy)
    require_at_most(sum(counts), GRAPH_NGRAMS, "lm.arpa has {} n-grams", remedy)
    model = read_arpa(arpa.path)
    folded = list(map(fold, model.vocabulary))
    if not any(word in dictionary.lexicon.entries for word in folded):
        raise InputError(f"No word of {arpa.path} is in {dictionary.path}. Give both in the same language.")
    save_ngrams(replace(model, vocabulary=folded) if len(set(folded)) == len(folded) else model, folder / LM)


@stage("lm", version=1)
def mixture(run: Run, folder: Path, texts: Texts, dev: Speech, order: int, max_ngrams: int, room: int) -> None:
    """A model of each text, mixed and then pruned to `max_ngrams`. Until then they hold at most 2 × `room`."""
    opened, words, held_out = texts.open(), texts.vocabulary(), Text.of(dev.sentences)
    roots = np.sqrt([len(text.tokens) for text in opened])
    limits = np.minimum(2 * room * roots / roots.sum(), room).astype(int).tolist()
    models = [train_kneser_ney(text, words, order, limit, folder) for text, limit in zip(opened, limits, strict=True)]
    probabilities = word_probabilities(models, held_out)
    weights = best_weights(probabilities).tolist()
    corpora = [
        {
            "words": text.spoken_words(),
            "dev_perplexity": round(perplexity(own), 2),
            "dev_out_of_vocabulary": out_of_vocabulary(held_out, total_counts([text]).keys() & words),
            "weight": round(weight, 4),
        }
        for text, own, weight in zip(opened, probabilities, weights, strict=True)
    ]
    model = interpolate(models, weights)
    del models
    save_ngrams(model := prune(model, max_ngrams), folder / LM)
    fit = round(perplexity(word_probabilities([model], held_out)), 2)
    (folder / FIGURES).write_text(json.dumps({"ngrams": len(model), "dev_perplexity": fit, "corpora": corpora}))


@stage("lm", version=1)
def with_subject(run: Run, folder: Path, lm: File, texts: Texts, weight: float, max_ngrams: int) -> None:
    """The model, mixed with one of the texts. It grows by at most `max_ngrams`."""
    background, words = load_ngrams(lm.path), texts.vocabulary()
    pieces = chain.from_iterable(text.pieces(words) for text in texts.open())
    subject = prune(train_kneser_ney(pieces, words, background.order, 10 * max_ngrams, folder), max_ngrams)
    save_ngrams(interpolate([background, subject], [1 - weight, weight]), folder / LM)


@stage("lm", version=1)
def with_words(run: Run, folder: Path, lm: File, words: list[str]) -> None:
    logs = np.r_[np.full(len(SPECIAL_WORDS), NEVER), np.full(len(words), -np.log10(len(words)))]
    listed, weight = (
        NgramModel.of_unigrams([*SPECIAL_WORDS, *words], logs),
        min(LISTED_WORD * len(words), ALL_LISTED_WORDS),
    )
    save_ngrams(interpolate([load_ngrams(lm.path), listed], [1 - weight, weight]), folder / LM)


@stage("lm", version=1)
def as_arpa(run: Run, folder: Path, lm: File, dictionary: Dictionary, dev: Speech) -> None:
    """The file, and what kenlm makes of it. A word that cannot be pronounced counts as out of the vocabulary."""
    model = load_ngrams(lm.path)
    write_arpa(model, folder / ARPA)
    spoken = [word for word in model.vocabulary if fold(word) in dictionary.lexicon.entries]
    mute = len(model.vocabulary) - len(SPECIAL_WORDS) - len(spoken)
    figures: dict[str, float] = {"words": len(spoken), "words_not_in_lexicon": mute, "ngrams": len(model)}
    if model.order <= HIGHEST_ORDER:
        fit = fit_to(folder / ARPA, spoken, dev.sentences)
        figures |= {f"dev_{name}": round(value, 2) for name, value in fit._asdict().items()}
    (folder / FIGURES).write_text(json.dumps(figures))
