"""From words to search graphs. Training and decoding graphs differ only in their grammars."""

from collections.abc import Iterator, Sequence

from tedasr.graphs.context_expansion import expand_contexts
from tedasr.graphs.grammar import Grammar, transcript_grammar
from tedasr.graphs.lexicon_expansion import expand_lexicon
from tedasr.hmm.model import Hmm
from tedasr.search.graph import Graph
from tedasr.text.lexicon import Lexicon

SILENCE_PROBABILITY = 0.5
ARCS_PER_PHONE_ARC = 16  # a generous first guess; the compiler starts again with more room if it must


def compile_graphs(grammar: Grammar, lexicon: Lexicon, hmm: Hmm) -> Iterator[Graph]:
    """HCLG from each of the grammar's starts: every pronunciation, optional silence, cross-word contexts."""
    phones = expand_lexicon(grammar, lexicon, SILENCE_PROBABILITY)
    costs = hmm.transition_costs()
    expected_arcs = ARCS_PER_PHONE_ARC * len(phones.arcs) // len(grammar.starts)
    for start in grammar.starts:
        yield expand_contexts(phones, int(start), hmm.tree, costs, expected_arcs)


def training_graphs(transcripts: Sequence[Sequence[str]], lexicon: Lexicon, hmm: Hmm) -> Iterator[Graph]:
    """A graph for each transcript. A word outside the lexicon becomes spoken noise."""
    return compile_graphs(transcript_grammar([lexicon.ids(words) for words in transcripts]), lexicon, hmm)
