"""HCLG from an ARPA file, alone in a process:  python -m benchmarks.build_graph SYSTEM ARPA OUT"""

import json
import sys
from pathlib import Path

from tedasr.graphs.compiler import decoding_graph
from tedasr.graphs.storage import save_graph
from tedasr.graphs.usage import Usage
from tedasr.lm.arpa_reading import read_arpa
from tedasr.lm.grammar import ngram_grammar
from tedasr.recipes.system_files import HMM, LEXICON, USAGE, load_hmm
from tedasr.text.lexicon import read_lexicon

if __name__ == "__main__":
    system, arpa, out = map(Path, sys.argv[1:])
    model, usage = read_arpa(arpa), Usage(**json.loads((system / USAGE).read_text()))
    lexicon = read_lexicon(system / LEXICON).restricted(model.vocabulary)
    graph = decoding_graph(ngram_grammar(model, lexicon), lexicon, load_hmm(system / HMM), usage)
    save_graph(graph, out)
    print(f"{graph.num_states} states, {len(graph.arcs)} arcs")
