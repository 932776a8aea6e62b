"""Language models, the later passes and ROVER, through the commands."""

import gzip
import json

import kenlm
import pytest

from tedasr.corpus.reading import read_corpus
from tedasr.scoring.report import score
from tests.cli.runs import DEMO, TALK, cached, decode

WEAK = ["model=gmm", "model.sat=false", "model.mpe=false", "model.gmm.states=150", "model.gmm.triphones.gaussians=150"]
WEAK += ["model.features.dim=5"]  # so that it makes errors, for the passes to mend


@pytest.fixture(scope="module")
def passes(train):
    return train(*WEAK, "lm.order=1", "lm.rescoring_order=2", "lm.rnn.tokens=80000", "lm.export=true")


def wer_of(system, out, *settings):
    decode(system, DEMO / "test", out, *settings)
    return json.loads((out / "results.json").read_text())["wer"]


def test_each_pass_helps_is_saved_and_can_be_switched_off(passes, tmp_path):
    out, results = passes
    after = results["test"]["wer_after"]
    assert list(after) == ["first_pass", "ngram", "rnn", "mbr"]
    assert after["first_pass"] > after["ngram"] > after["rnn"]
    assert results["passes"][:3] == ["first_pass", "ngram", "rnn"]
    assert wer_of(out / "system", tmp_path) == results["wer"]["test"]
    scored = score(DEMO / "test", tmp_path)
    assert scored["wer"] == pytest.approx(results["wer"]["test"], abs=0.5)
    assert scored["normalised_cross_entropy"] > 0.1
    assert wer_of(out / "system", tmp_path, "passes.ngram=false", "passes.rnn=false") > after["ngram"]


def test_each_corpus_is_reported_and_the_mixture_exported(passes):
    out, lm = passes[0], passes[1]["lm"]
    transcripts, text = lm["ngram"]["corpora"]
    assert (transcripts["name"], text["name"]) == ("transcripts", "text.txt.gz")
    assert text["words"] == len(gzip.decompress((DEMO / "text.txt.gz").read_bytes()).split())
    assert transcripts["weight"] + text["weight"] == pytest.approx(1, abs=1e-3)
    queries, dev = kenlm.Model(str(out / "rescoring.arpa")), [u.words for u in read_corpus(DEMO / "dev").utterances]
    total = sum(queries.score(" ".join(words)) for words in dev)
    assert lm["ngram"]["dev_perplexity"] == pytest.approx(10 ** (-total / sum(len(w) + 1 for w in dev)), abs=0.01)
    assert lm["rnn"]["dev_perplexity"] < lm["ngram"]["dev_perplexity"] < lm["dev_perplexity"]


def test_a_pass_that_does_not_help_is_not_saved(mlan):
    out, results = mlan
    for name, file in (("ngram", "rescoring"), ("rnn", "rnn")):
        assert (out / f"system/{file}.safetensors").exists() == (name in results["passes"])
    assert results["passes"] != list(results["dev"]["wer_after"])


@pytest.fixture(scope="module")
def ignorant(train, tmp_path_factory):
    """A system that lacks one of a talk's words; that word; and the talk's sentences."""
    said = [" ".join(u.words) for u in read_corpus(DEMO / "test").utterances if u.recording.path == TALK]
    word, folder = max(" ".join(said).split(), key=len), tmp_path_factory.mktemp("lm")
    whole, _ = train("model=gmm", "model.mpe=false")
    (folder / "lm.arpa").write_text((whole / "system/lm.arpa").read_text().replace(word, "zebra"))
    out, results = train("model=gmm", "model.mpe=false", f"lm.arpa={folder / 'lm.arpa'}")
    assert cached(results)["sat"]
    return out / "system", word, said, whole / "system/lm.arpa"


@pytest.mark.parametrize("key", ["words", "lm.text", "lm.arpa"])
def test_a_saved_system_learns_a_word_at_decoding(ignorant, cache, tmp_path, key):
    system, word, said, arpa = ignorant
    decode(system, TALK, tmp_path / "before")
    assert word not in (tmp_path / "before/voice_paul.txt").read_text()
    contents = {"words": f"{word.title()}\nZorblax\n", "lm.text": ". ".join(said) + ".", "lm.arpa": arpa.read_text()}
    (tmp_path / "new, é").write_text(contents[key])
    graphs = set(cache.glob("stages/build_graph-*[!k]"))
    for _ in range(2):
        decode(system, TALK, tmp_path / "after", f"{key}={tmp_path / 'new, é'}", f"cache={cache}")
        assert word in (tmp_path / "after/voice_paul.txt").read_text()
    assert len(set(cache.glob("stages/build_graph-*[!k]")) - graphs) == 1


def test_new_text_reaches_the_rescoring_model_too(passes, cache, tmp_path):
    said = [" ".join(u.words) for u in read_corpus(DEMO / "test").utterances]
    (tmp_path / "text").write_text("\n".join(said * 5))
    fitted = wer_of(passes[0] / "system", tmp_path, f"lm.text={tmp_path / 'text'}", f"cache={cache}")
    assert fitted < 0.8 * passes[1]["test"]["wer_after"]["ngram"]


def test_another_domains_text_is_selected_from_and_listed_words_are_added(train, tmp_path):
    sentences = gzip.decompress((DEMO / "text.txt.gz").read_bytes()).decode().splitlines()
    backwards = [" ".join(sentence.split()[::-1]) for sentence in sentences]
    (tmp_path / "mixed").write_text("\n".join(sentences[:500] + backwards[500:]))
    (tmp_path / "words").write_text("tedasr T EH D EY EH S AA R\n")
    settings = ["data.lm_text=null", f"lm.out_of_domain={tmp_path / 'mixed'}", f"words={tmp_path / 'words'}"]
    out, results = train(*WEAK, *settings, "passes.rnn=false", "passes.ngram=false")
    mixed = results["lm"]["corpora"][1]
    assert 0.1 < mixed["words"] / mixed["words_before_selection"] < 0.6
    assert list(results["dev"]["wer_after"]) == ["first_pass", "mbr"]
    assert "tedasr" in (out / "system/words.txt").read_text()


def test_a_combination_is_saved_and_decodes_like_any_system(train, tmp_path):
    out, results = train(
        "experiment=rover", "model.kind=gmm", *WEAK[1:], "lm.order=1", "passes.rnn=false", "passes.ngram=false"
    )
    *alone, together = (row["dev"]["wer"] for row in results["rows"].values())
    assert together < min(alone)
    assert wer_of(out / "system", tmp_path) == results["rows"]["ROVER"]["test"]["wer"] == results["wer"]["test"]
