import gzip

import kenlm
import numpy as np
import pytest

from tedasr.errors import InputError
from tedasr.lm.arpa_reading import read_arpa
from tedasr.lm.arpa_writing import write_arpa
from tedasr.lm.grammar import ngram_grammar
from tedasr.text.lexicon import Lexicon

ARPA = """A toolkit's remarks.

\\data\\
ngram 1=5
ngram  2 =  2
ngram 3=2

\\1-grams:
-1.0\t</s>
-99\t<s>\t-0.5
-0.7 CAFÉ -0.25
-0.6 TEA -0.125
-inf <UNK>

\\2-grams:
-0.3 CAFÉ TEA
-0.2 <s> CAFÉ -0.0625

\\3-grams:
-0.1 <s> CAFÉ TEA
-0.15 TEA TEA CAFÉ

\\end\\
"""


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("lm.arpa", ARPA.encode()),
        ("lm.arpa.gz", gzip.compress(ARPA.encode())),
        ("lm.arpa", ARPA.replace("\n", "\r\n").encode("utf-16")),
        ("lm.arpa", ARPA.encode("cp1252")),
    ],
    ids=["plain", "gzip", "utf-16", "windows"],
)
def test_a_model_keeps_its_probabilities_even_where_pruning_left_gaps(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    model = read_arpa(tmp_path / name)
    assert model.vocabulary == ["<s>", "</s>", "<unk>", "CAFÉ", "TEA"]
    write_arpa(model, tmp_path / "copy.arpa")
    queries = kenlm.Model(str(tmp_path / "copy.arpa"))
    assert queries.score("CAFÉ TEA") == pytest.approx(-0.2 - 0.1 - 0.125 - 1.0)
    assert queries.score("TEA TEA CAFÉ") == pytest.approx((-0.5 - 0.6) + (-0.125 - 0.6) - 0.15 + (-0.25 - 1.0))


def test_only_ascii_spaces_part_words(tmp_path):
    (tmp_path / "lm.arpa").write_text(ARPA.replace("TEA", "T\xa0E\u2028A"), encoding="utf-8")
    assert read_arpa(tmp_path / "lm.arpa").vocabulary[4] == "T\xa0E\u2028A"


def test_words_meet_the_lexicon_in_any_case(tmp_path):
    (tmp_path / "lm.arpa").write_text(ARPA, encoding="utf-8")
    lexicon = Lexicon({"café": [("K",)], "milk": [("M",)]})
    grammar = ngram_grammar(read_arpa(tmp_path / "lm.arpa"), lexicon)
    assert {lexicon.words[word] for word in grammar.words} == {"café"}
    np.testing.assert_allclose(grammar.costs[grammar.sources == grammar.starts[0]], (0.2 + 0.0625 + 0.25) * np.log(10))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.3 CAFÉ TEA", "-0.3 CAFÉ", "line 16: this is not a 2-gram"),
        ("-0.3 CAFÉ TEA", "x CAFÉ TEA", "line 16: this is not a 2-gram"),
        ("-0.3 CAFÉ TEA", "0.3 CAFÉ TEA", "line 16: this is no log-probability"),
        ("-0.3 CAFÉ TEA", "nan CAFÉ TEA", "line 16: this is no log-probability"),
        ("-0.3 CAFÉ TEA", "-0.3 CAFÉ MILK", "line 16: 'MILK' is not among the 1-grams"),
        ("-0.3 CAFÉ TEA", "-0.3 <s> CAFÉ", "line 17: this 2-gram came before"),
        ("-0.3 CAFÉ TEA\n", "", "line 5: the header promises 2 2-grams, but there are 1"),
        ("\\3-grams:", "\\4-grams:", "line 19: .* is not the section"),
        ("\\end\\", "", "stops before"),
        ("\\data\\", "", "not an ARPA model"),
        ("</s>", "end", "lacks the 1-gram"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    (tmp_path / "lm.arpa").write_text(ARPA.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=rf"lm\.arpa.*{message}"):
        read_arpa(tmp_path / "lm.arpa")
