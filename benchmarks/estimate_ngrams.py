"""A text's Kneser-Ney model, alone in a process:  python -m benchmarks.estimate_ngrams TEXT ORDER ARPA"""

import sys
import tempfile
from pathlib import Path

from tedasr.lm.arpa_writing import write_arpa
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.text import Text
from tedasr.text.sentences import spoken_blocks

if __name__ == "__main__":
    source, order, arpa = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    with tempfile.TemporaryDirectory(dir=arpa.parent) as folder:
        text = Text.encode(spoken_blocks(source), Path(folder))
        write_arpa(train_kneser_ney(text, text.words, order, workshop=Path(folder)), arpa)
