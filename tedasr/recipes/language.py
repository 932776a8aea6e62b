"""The stages of the lexicon, the language model and the decoding graph."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load_file, save_file

from tedasr.errors import InputError
from tedasr.graphs.compiler import decoding_graph
from tedasr.graphs.storage import save_graph
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.lm.arpa import read_arpa, write_arpa
from tedasr.lm.grammar import ngram_grammar
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.ngrams import END, START, NgramModel, Ngrams
from tedasr.lm.perplexity import HIGHEST_ORDER, fit_to
from tedasr.recipes import system_files
from tedasr.recipes.cache import Artifact, File
from tedasr.recipes.run import FIGURES, Run, stage
from tedasr.recipes.sources import SourceFile, Speech
from tedasr.search.graph import Graph
from tedasr.text.files import read_lines
from tedasr.text.lexicon import Lexicon, read_lexicon, write_lexicon
from tedasr.text.words import UNKNOWN, fold, spoken_words, without_marks


@dataclass(frozen=True)
class Dictionary:
    file: SourceFile
    lexicon: Lexicon

    @property
    def key(self) -> str:
        return self.file.key


def load_dictionary(file: SourceFile) -> Dictionary:
    return Dictionary(file, read_lexicon(file.path))


@stage("lm", version=1)
def read_lm(run: Run, folder: Path, arpa: SourceFile, dictionary: Dictionary) -> None:
    _save_lm(read_arpa(arpa.path), dictionary, folder, str(arpa.path))


@stage("lm", version=1)
def train_lm(
    run: Run, folder: Path, texts: list[SourceFile] | Speech, dictionary: Dictionary, order: int, max_ngrams: int
) -> None:
    """From text files, or else from the training transcripts."""
    sentences = texts.sentences if isinstance(texts, Speech) else (s for text in texts for s in _sentences(text.path))
    _save_lm(train_kneser_ney(sentences, dictionary.lexicon.entries, order, max_ngrams), dictionary, folder, "lm.text")


def _sentences(path: Path) -> Iterable[list[str]]:
    lines = read_lines(path)
    if not any(without_marks(spoken_words(line)) for line in lines):
        raise InputError(f"{path} holds no words. Give text with a sentence on each line.")
    return map(spoken_words, lines)


def _save_lm(model: NgramModel, dictionary: Dictionary, folder: Path, source: str) -> None:
    if not any(fold(word) in dictionary.lexicon.entries for word in model.vocabulary):
        raise InputError(f"No word of {source} is in {dictionary.file.path}. Give both in the same language.")
    write_arpa(model, folder / system_files.LM)
    (folder / "vocabulary.json").write_text(json.dumps({"order": len(model.orders), "words": model.vocabulary}))
    for order, ngrams in enumerate(model.orders, 1):
        save_file({name: array.copy() for name, array in ngrams._asdict().items()}, folder / f"{order}.safetensors")


def load_lm(lm: Artifact) -> NgramModel:
    header = json.loads((lm.folder / "vocabulary.json").read_text())
    orders = [Ngrams(**load_file(lm.folder / f"{order + 1}.safetensors")) for order in range(header["order"])]
    return NgramModel(header["words"], orders)


@stage("lm", version=1)
def measure_lm(run: Run, folder: Path, lm: Artifact, dictionary: Dictionary, dev: Speech) -> None:
    """A word that the lexicon cannot pronounce counts as out of the vocabulary."""
    model = load_lm(lm)
    spoken = [word for word in model.vocabulary if fold(word) in dictionary.lexicon.entries]
    mute = len(set(model.vocabulary) - {START, END, UNKNOWN}) - len(spoken)
    figures: dict[str, float] = {"words": len(spoken), "words_not_in_lexicon": mute, "ngrams": len(model)}
    if len(model.orders) <= HIGHEST_ORDER:
        fit = fit_to(lm.folder / system_files.LM, spoken, dev.sentences)
        figures |= {f"dev_{name}": round(value, 2) for name, value in fit._asdict().items()}
    (folder / FIGURES).write_text(json.dumps(figures))


def load_usage(usage: File) -> Usage:
    return Usage(**json.loads(usage.path.read_text()))


def compile_lm(model: NgramModel, dictionary: Dictionary, hmm: Hmm, usage: Usage) -> tuple[Graph, list[str]]:
    """HCLG, and the words of its labels."""
    lexicon = dictionary.lexicon.restricted(map(fold, model.vocabulary))
    return decoding_graph(ngram_grammar(model, lexicon), lexicon, hmm, usage), lexicon.words


@stage("graph", version=1)
def build_graph(run: Run, folder: Path, lm: Artifact, dictionary: Dictionary, hmm: File, usage: File) -> None:
    graph, words = compile_lm(load_lm(lm), dictionary, system_files.load_hmm(hmm.path), load_usage(usage))
    save_graph(graph, folder / system_files.GRAPH)
    system_files.save_words(words, folder / system_files.WORDS)
    write_lexicon(dictionary.lexicon, folder / system_files.LEXICON)
