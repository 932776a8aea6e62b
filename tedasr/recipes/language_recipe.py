"""The order in which the vocabulary and the language models are made."""

import logging
from dataclasses import dataclass
from typing import Any

from tedasr.lm.rnn_training import sized
from tedasr.lm.storage import load_ngrams
from tedasr.neural.precision import fastest_dtype
from tedasr.recipes.cache import Files
from tedasr.recipes.config import LmConfig
from tedasr.recipes.dictionary import Dictionary, completed
from tedasr.recipes.fitting import PRECISIONS
from tedasr.recipes.inputs import Inputs
from tedasr.recipes.ngram_stages import as_arpa, mixture, read_lm, with_words
from tedasr.recipes.rnn_stages import recurrent_lm
from tedasr.recipes.run import Run, figures_of
from tedasr.recipes.system_files import ARPA, LARGER_LM, LM, RNN
from tedasr.recipes.text_stages import Texts, encode, selected, vocabulary
from tedasr.rescoring.tuning import PassSwitches
from tedasr.text.words import fold

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Language:
    dictionary: Dictionary  # it pronounces the models' words
    files: Files
    figures: dict[str, Any]


def make_language(run: Run, inputs: Inputs, config: LmConfig, passes: PassSwitches) -> Language:
    figures: dict[str, Any] = {}
    if inputs.arpa:
        files = {LM: read_lm(run, "language_model", inputs.arpa, inputs.dictionary) / LM}
    else:
        files, figures = _from_text(run, inputs, config, passes)
    for name in [name for name in (LM, LARGER_LM) if name in files and inputs.words]:
        files[name] = with_words(run, f"words_in_{name.partition('.')[0]}", files[name], list(inputs.words)) / LM

    dictionary = inputs.dictionary.plus(inputs.words)
    wanted = map(fold, load_ngrams(files[LM].path).vocabulary) if config.g2p else inputs.words
    dictionary = completed(run, "vocabulary_pronunciations", dictionary, wanted, inputs.dictionary)
    arpa = as_arpa(run, "arpa", files[LM], dictionary, inputs.dev)
    figures = figures_of(arpa) | figures
    if mute := figures["words_not_in_lexicon"]:
        log.warning("%d of the language model's words cannot be pronounced, and so not recognised.", mute)
    return Language(dictionary, {**files, ARPA: arpa / ARPA}, figures)


def _from_text(run: Run, inputs: Inputs, config: LmConfig, passes: PassSwitches) -> tuple[Files, dict[str, Any]]:
    texts, labels = _texts(run, inputs, config)

    def labelled(figures: dict[str, Any]) -> dict[str, Any]:
        return figures | {"corpora": [label | own for label, own in zip(labels, figures["corpora"], strict=True)]}

    room = max(config.rescoring_max_ngrams, config.max_ngrams)
    first = mixture(run, "language_model", texts, inputs.dev, config.order, config.max_ngrams, room)
    files, figures = {LM: first / LM}, {"corpora": labelled(figures_of(first))["corpora"]}
    if passes.ngram:
        larger = mixture(
            run, "rescoring_model", texts, inputs.dev, config.rescoring_order, config.rescoring_max_ngrams, room
        )
        files[LARGER_LM], figures["ngram"] = larger / LM, labelled(figures_of(larger))
    if passes.rnn:
        words, weights = ([corpus[key] for corpus in figures["corpora"]] for key in ("words", "weight"))
        options, precision = sized(config.rnn, sum(words), run.device), PRECISIONS[fastest_dtype(run.device)]
        rnn = recurrent_lm(run, "recurrent_model", texts, weights, inputs.dev, options, precision)
        files[RNN], figures["rnn"] = rnn / RNN, figures_of(rnn)
    return files, figures


def _texts(run: Run, inputs: Inputs, config: LmConfig) -> tuple[Texts, list[dict[str, Any]]]:
    """The transcripts, the domain's texts and the selected part of the others; and what to report of each."""
    stages = [encode(run, "transcripts", inputs.train, inputs.dictionary)]
    files = [*inputs.texts, *inputs.other_texts]
    stages += [encode(run, f"text {file.path.name}", file, inputs.dictionary) for file in files]
    labels: list[dict[str, Any]] = [{"name": name} for name in ("transcripts", *(file.path.name for file in files))]
    words = vocabulary(run, "vocabulary", stages, inputs.dictionary, config.new_words if config.g2p else 0)
    own = Texts(stages[: 1 + len(inputs.texts)], words)
    for number in range(len(own.stages), len(stages)):
        stages[number] = selected(run, f"selection from {labels[number]['name']}", own, stages[number], inputs.dev)
        labels[number] |= figures_of(stages[number])
    return Texts(stages, words), labels
