"""From a language model to the decoding graph."""

from pathlib import Path

from tedasr.graphs.compiler import decoding_graph
from tedasr.graphs.storage import save_graph
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.limits import GRAPH_NGRAMS, VOCABULARY_WORDS, require_at_most
from tedasr.lm.grammar import ngram_grammar
from tedasr.lm.ngrams import NgramModel
from tedasr.lm.storage import load_ngrams
from tedasr.recipes.cache import File, Files
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import GRAPH, LEXICON, WORDS, load_hmm, load_usage, save_words
from tedasr.search.graph import Graph
from tedasr.text.lexicon import Lexicon, write_lexicon
from tedasr.text.words import fold


def compile_lm(model: NgramModel, lexicon: Lexicon, hmm: Hmm, usage: Usage) -> tuple[Graph, list[str]]:
    """HCLG, and the words of its labels."""
    require_at_most(len(model.vocabulary), VOCABULARY_WORDS, "The language model has {} words", "Use fewer")
    require_at_most(len(model), GRAPH_NGRAMS, "The language model has {} n-grams", "Prune it")
    lexicon = lexicon.restricted(map(fold, model.vocabulary))
    return decoding_graph(ngram_grammar(model, lexicon), lexicon, hmm, usage), lexicon.words


def graph_files(run: Run, lm: File, dictionary: Dictionary, hmm: File, usage: File) -> Files:
    graph = build_graph(run, "graph", lm, dictionary, hmm, usage)
    return {name: graph / name for name in (GRAPH, WORDS, LEXICON)}


@stage("graph", version=1)
def build_graph(run: Run, folder: Path, lm: File, dictionary: Dictionary, hmm: File, usage: File) -> None:
    write_graph(folder, load_ngrams(lm.path), dictionary.lexicon, hmm.path, usage.path)
    write_lexicon(dictionary.lexicon, folder / LEXICON)


def write_graph(folder: Path, model: NgramModel, lexicon: Lexicon, hmm: Path, usage: Path) -> None:
    graph, words = compile_lm(model, lexicon, load_hmm(hmm), load_usage(usage))
    save_graph(graph, folder / GRAPH)
    save_words(words, folder / WORDS)
