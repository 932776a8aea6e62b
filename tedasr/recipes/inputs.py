"""Finding and checking all that a run will read, before its long work starts."""

import logging
from dataclasses import dataclass

from tedasr.corpus.holdout import hold_out
from tedasr.corpus.types import Utterance, respelt_utterances
from tedasr.errors import InputError
from tedasr.recipes.config import TrainConfig
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.run import Run
from tedasr.recipes.sources import Locator, Places, SourceFile, Speech
from tedasr.text.lexicon import Pronunciation, cmudict_path
from tedasr.text.word_list import read_word_list
from tedasr.text.words import without_marks

log = logging.getLogger(__name__)

FEWEST_UTTERANCES = 2  # networks hold one out


@dataclass(frozen=True)
class Inputs:
    train: Speech
    dev: Speech
    test: Speech
    out_of_domain: Speech | None
    dictionary: Dictionary
    arpa: SourceFile | None
    texts: list[SourceFile]
    other_texts: list[SourceFile]
    words: dict[str, list[Pronunciation]]  # the user's own

    def other(self) -> Speech:
        assert self.out_of_domain, "the configuration's check lets no model through that lacks it"
        return self.out_of_domain


def find_inputs(run: Run, config: TrainConfig, needs_other_domain: bool) -> Inputs:
    data, lm = config.data, config.lm
    locator, own = Locator(data.root, run.cache / "downloads"), Locator(None, run.cache / "downloads")

    with run.timed("lexicon", "lm"):
        if lm.arpa or lm.text or (lm.out_of_domain and data.lm_arpa):
            arpa, texts = own.file("lm.arpa", lm.arpa), own.files("lm.text", lm.text)
        else:
            arpa, texts = locator.file("data.lm_arpa", data.lm_arpa), locator.files("data.lm_text", data.lm_text)
        other_texts = own.files("lm.out_of_domain", lm.out_of_domain)
        dictionary = Dictionary.read(locator.file("data.lexicon", data.lexicon) or SourceFile(cmudict_path()))
        listed = own.file("words", config.words)
        words = read_word_list(listed.path, dictionary.lexicon.phones) if listed else {}

    def corpus(key: str, places: Places) -> list[Utterance]:
        return respelt_utterances(locator.utterances(key, places), dictionary.lexicon.entries)

    with run.timed("evaluation_corpora", "evaluate"):
        dev, test = corpus("data.dev", data.dev), corpus("data.test", data.test)
    with run.timed("training_corpora", "train"):
        train = corpus("data.train", data.train)
        other = corpus("data.out_of_domain", data.out_of_domain) if needs_other_domain else []
        if not test:
            train, test = hold_out(train)
        if not dev:
            train, dev = hold_out(train)
        speech = _checked("data.train", Speech(train), dictionary)
        other_speech = _checked("data.out_of_domain", Speech(other), dictionary) if other else None
    return Inputs(speech, Speech(dev), Speech(test), other_speech, dictionary, arpa, texts, other_texts, words)


def _checked(key: str, speech: Speech, dictionary: Dictionary) -> Speech:
    if len(speech.utterances) < FEWEST_UTTERANCES:
        raise InputError(f"{key} has too few utterances to train on. Give a larger corpus.")
    words = [word for sentence in speech.sentences for word in without_marks(sentence)]
    unknown = [word for word in words if word not in dictionary.lexicon.entries]
    if 2 * len(unknown) >= len(words):
        problem = f"{dictionary.path} lacks {len(unknown)} of its {len(words)} words"
        raise InputError(f"{key}: {problem}. Set data.lexicon to a lexicon of its language.")
    summary = f"{speech.hours:.2f} h, {len(speech.utterances)} utterances"
    log.info("%s: %s; %d words are not in the lexicon", key, summary, len(unknown))
    return speech
