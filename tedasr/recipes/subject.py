"""Fitting a saved system to a new subject, with no acoustic training."""

from dataclasses import dataclass, replace
from pathlib import Path

from tedasr.errors import InputError
from tedasr.lm.storage import load_ngrams
from tedasr.recipes.dictionary import Dictionary, completed
from tedasr.recipes.graph_stages import graph_files
from tedasr.recipes.locator import Locator
from tedasr.recipes.ngram_stages import read_lm, with_subject, with_words
from tedasr.recipes.run import Run
from tedasr.recipes.saving import Saved
from tedasr.recipes.settings import check_one_source
from tedasr.recipes.sources import Places, SourceFile
from tedasr.recipes.system_files import HMM, LARGER_LM, LEXICON, LM, USAGE
from tedasr.recipes.text_stages import Texts, encode, vocabulary
from tedasr.text.word_list import read_word_list
from tedasr.text.words import fold

NEW_WORDS = 20_000
NEW_NGRAMS = {LM: 500_000, LARGER_LM: 5_000_000}


@dataclass
class SubjectConfig:
    arpa: str | None = None  # it replaces the system's models
    text: Places = None  # its model is mixed with the system's
    weight: float = 0.5  # of that model

    def check(self) -> None:
        check_one_source(self.arpa, self.text)
        if not 0 < self.weight < 1:
            raise InputError(f"lm.weight={self.weight} is out of range. Give a number between 0 and 1.")


def subject_files(run: Run, config: SubjectConfig, word_list: str | None) -> list[Path]:
    locator, places = Locator(None, run.cache / "downloads"), {"lm.arpa": config.arpa, "lm.text": config.text}
    return [
        path for key, place in (places | {"words": word_list}).items() for path in locator.paths(key, place or None)
    ]


def fitted(run: Run, saved: Saved, config: SubjectConfig, word_list: str | None) -> Saved:
    """The recurrent model knows nothing of new text, and would dilute it, so it stays only with a word list."""
    locator, passes = Locator(None, run.cache / "downloads"), saved.settings.passes
    arpa, texts = locator.file("lm.arpa", config.arpa), locator.files("lm.text", config.text)
    base, listed = Dictionary.read(SourceFile(saved.paths[LEXICON])), locator.file("words", word_list)
    words = read_word_list(listed.path, base.lexicon.phones) if listed else {}

    if arpa:
        models, passes = (
            {LM: read_lm(run, "language_model", arpa, base) / LM},
            replace(passes, ngram=False, rnn_share=0),
        )
    else:
        models = {name: saved.file(name) for name in (LM, LARGER_LM)[: 1 + passes.ngram]}
    if texts:
        stages = [encode(run, f"text {file.path.name}", file, base) for file in texts]
        subject, passes = (
            Texts(stages, vocabulary(run, "vocabulary", stages, base, NEW_WORDS)),
            replace(passes, rnn_share=0),
        )
        models = {
            n: with_subject(run, "subject", lm, subject, config.weight, NEW_NGRAMS[n]) / LM for n, lm in models.items()
        }
    if words:
        models = {name: with_words(run, "words", lm, list(words)) / LM for name, lm in models.items()}

    spoken = map(fold, load_ngrams(models[LM].path).vocabulary)
    dictionary = completed(run, "pronunciations", base.plus(words), spoken, base)
    for word in words.keys() - dictionary.lexicon.entries.keys():
        raise InputError(f"{word_list}: '{word}' is not in the lexicon's letters. Write its phones after it.")
    files = models | graph_files(run, models[LM], dictionary, saved.file(HMM), saved.file(USAGE))
    paths = {**saved.paths, **{name: file.path for name, file in files.items()}}
    return Saved(paths, replace(saved.settings, passes=passes))
