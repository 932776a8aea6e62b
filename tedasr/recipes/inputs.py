"""Finding and checking all that a run will read, before its long work starts."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from tedasr.corpus.holdout import hold_out
from tedasr.corpus.types import hours, respelt_utterances
from tedasr.errors import InputError
from tedasr.recipes.config import LabelConfig, TrainConfig
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.label_recipe import label, require_labels, saved_labeller
from tedasr.recipes.label_stages import Labeller
from tedasr.recipes.locator import Locator
from tedasr.recipes.run import Run
from tedasr.recipes.sources import Material, Places, SourceFile, Speech
from tedasr.search.selection import engine_name
from tedasr.text.lexicon import Pronunciation, cmudict_path
from tedasr.text.word_list import read_word_list
from tedasr.text.words import without_marks

log = logging.getLogger(__name__)

FEWEST_UTTERANCES = 2  # networks hold one out


@dataclass(frozen=True)
class Inputs:
    train: Material  # its subtitled talks are labelled by each model in its own way
    dev: Speech
    test: Speech
    out_of_domain: Speech | None
    dictionary: Dictionary
    arpa: SourceFile | None
    texts: list[SourceFile]
    other_texts: list[SourceFile]
    words: dict[str, list[Pronunciation]]  # the user's own
    labeller: Callable[[], Labeller]  # the saved system that the run was given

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

    def corpus(key: str, places: Places) -> Material:
        found = locator.material(key, places)
        return Material(respelt_utterances(found.utterances, dictionary.lexicon.entries), found.talks)

    with run.timed("evaluation_corpora", "evaluate"):
        dev, test = corpus("data.dev", data.dev), corpus("data.test", data.test)
    with run.timed("training_corpora", "train"):
        train = corpus("data.train", data.train)
        other = corpus("data.out_of_domain", data.out_of_domain if needs_other_domain else None)
        if not test.pieces:
            train, test = map(train.only, hold_out(train.pieces))
        if not dev.pieces:
            train, dev = map(train.only, hold_out(train.pieces))
        _check("data.train", train, dictionary)
        if other.pieces:
            _check("data.out_of_domain", other, dictionary)

    labeller = cache(lambda: saved_labeller(run, config.system, engine_name(config.search.engine, run.device)))

    def labelled(name: str, material: Material, how: LabelConfig | None) -> Speech:
        with run.named(f"{name}_"):
            found = label(run, "labels", material.talks, labeller(), how).utterances if material.talks else []
        utterances = material.utterances + respelt_utterances(found, dictionary.lexicon.entries)
        key = (
            f"data.{name}"
            if getattr(data, name)
            else f"The talk held out as {name}, {material.pieces[0].recording.path}"
        )
        return Speech(require_labels(key, utterances))

    other_speech = labelled("out_of_domain", other, LabelConfig()) if other.pieces else None
    sets = labelled("dev", dev, None), labelled("test", test, None), other_speech
    return Inputs(train, *sets, dictionary, arpa, texts, other_texts, words, labeller)


def _check(key: str, material: Material, dictionary: Dictionary) -> None:
    if len(material.utterances) < FEWEST_UTTERANCES and not material.talks:
        raise InputError(f"{key} has too few utterances to train on. Give a larger corpus.")
    words = [word for sentence in material.sentences for word in without_marks(sentence)]
    unknown = [word for word in words if word not in dictionary.lexicon.entries]
    if 2 * len(unknown) >= len(words):
        problem = f"{dictionary.path} lacks {len(unknown)} of its {len(words)} words"
        raise InputError(f"{key}: {problem}. Set data.lexicon to a lexicon of its language.")
    counts = {"utterances": len(material.utterances), "subtitled talks": len(material.talks)}
    summary = ", ".join([f"{hours(material.pieces):.2f} h", *(f"{n} {name}" for name, n in counts.items() if n)])
    log.info("%s: %s; %d words are not in the lexicon", key, summary, len(unknown))
