"""HCLG from an ARPA file, alone in a process:  python -m benchmarks.build_graph SYSTEM ARPA OUT"""

import sys
from pathlib import Path

from tedasr.graphs.compiler import decoding_graph
from tedasr.graphs.storage import save_graph
from tedasr.lm.arpa_reading import read_arpa
from tedasr.lm.grammar import ngram_grammar
from tedasr.recipes.system_files import HMM, LEXICON, USAGE, load_hmm, load_usage
from tedasr.text.lexicon import read_lexicon

if __name__ == "__main__":
    system, arpa, out = map(Path, sys.argv[1:])
    model, usage = read_arpa(arpa), load_usage(system / USAGE)
    lexicon = read_lexicon(system / LEXICON).restricted(model.vocabulary)
    graph = decoding_graph(ngram_grammar(model, lexicon), lexicon, load_hmm(system / HMM), usage)
    save_graph(graph, out)
    print(f"{graph.num_states} states, {len(graph.arcs)} arcs")
