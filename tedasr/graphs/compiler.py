"""From words to search graphs. Training and decoding graphs differ only in their grammars."""

from collections.abc import Iterator, Sequence

import numpy as np

from tedasr.graphs.context_expansion import expand_contexts
from tedasr.graphs.grammar import Grammar, transcript_grammar, with_loops
from tedasr.graphs.lexicon_expansion import expand_lexicon
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.search.graph import Graph
from tedasr.text.lexicon import Lexicon

ARCS_PER_PHONE_ARC = 16  # a generous first guess; the compiler starts again with more room if it must


def compile_graphs(grammar: Grammar, lexicon: Lexicon, hmm: Hmm, usage: Usage) -> Iterator[Graph]:
    """HCLG from each of the grammar's starts: every pronunciation, optional silence, cross-word contexts."""
    phones = expand_lexicon(grammar, lexicon, usage)
    costs = hmm.transition_costs()
    expected_arcs = ARCS_PER_PHONE_ARC * len(phones.arcs) // len(grammar.starts)
    for start in grammar.starts:
        yield expand_contexts(phones, int(start), hmm.tree, costs, expected_arcs)


def decoding_graph(grammar: Grammar, lexicon: Lexicon, hmm: Hmm, usage: Usage) -> Graph:
    """HCLG of a language model, with the events that were heard in training allowed between its words."""
    events = with_loops(grammar, lexicon.ids(usage.events), -np.log(list(usage.events.values())))
    return next(compile_graphs(events, lexicon, hmm, usage))


def training_graphs(transcripts: Sequence[Sequence[str]], lexicon: Lexicon, hmm: Hmm) -> Iterator[Graph]:
    """A graph for each transcript. A word outside the lexicon becomes spoken noise."""
    return compile_graphs(transcript_grammar([lexicon.ids(words) for words in transcripts]), lexicon, hmm, Usage())
