"""Training from subtitles, and the starter system."""

import json
import shutil

import pytest

from tedasr.cli.main import run
from tedasr.corpus.reading import read_corpus
from tedasr.recipes.starter import STARTERS
from tedasr.scoring.wer import which_are_right
from tedasr.text.stm import read_stm_lines
from tests.cli.runs import DEMO, TALK, cached
from tests.cli.talks import sentences_of, subtitled

PLAIN = ["model=gmm", "model.sat=false", "model.mpe=false"]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = subtitled(DEMO / "train", tmp_path_factory.mktemp("archive"), edited=0.08, shift=12)
    shutil.copy(folder / "voice_m1.en.vtt", folder / "voice_m2.en.vtt")
    return folder


def precision(out):
    """The share of labelled words that were said in that stretch of that talk."""
    right = []
    for stm in (out / "labels").glob("*.stm"):
        said = sentences_of(DEMO / f"train/{stm.stem}.opus")
        for line in read_stm_lines(stm):
            near = {word for u in said if u.start < line.end and u.end > line.start for word in u.words}
            right += [word in near for word in line.text.split()]
    return sum(right) / len(right)


@pytest.mark.parametrize("chosen", ["words", "alignment"])
def test_rough_subtitles_train_a_recogniser(train, mlan, archive, chosen):
    out, results = train(
        *PLAIN, f"data.train={archive}", *sets(), f"system={mlan[0] / 'system'}", f"model.labels.filter={chosen}"
    )
    report = results["labels"][-1]
    assert results["wer"]["test"] < 15
    assert report["mismatched"] == ["voice_m2"]
    assert 0.7 < report["hours_kept"] / report["hours"] < 0.92
    assert all((talk["accuracy"] > 70) == (talk["talk"] != "voice_m2") for talk in report["talks"])
    assert precision(out) > 0.985
    assert (out / "labels/accuracy.png").read_bytes().startswith(b"\x89PNG")


def sets():
    return ["data=custom", f"data.dev={DEMO / 'dev'}", f"data.test={DEMO / 'test'}"]


def test_a_folder_alone_is_enough_and_a_run_within_it_is_no_input(train, tmp_path, cache):
    folder = subtitled(DEMO / "train", tmp_path / "talks")
    out, results = train("model.sat=false", "data=custom", f"data.train={folder}")
    assert "first_level_1_bridge" in cached(results)  # to the starter's network
    held_out = {*results["dev"]["talks"], *results["test"]["talks"]}
    assert len(held_out) == 2
    assert held_out.isdisjoint(talk["talk"] for talk in results["labels"][0]["talks"])
    assert precision(out) > 0.97
    out = shutil.copytree(out, folder / "run")
    assert not read_corpus(folder).utterances
    next((out / "labels").glob("*.stm")).write_text("corrected")
    with pytest.raises(SystemExit, match="will not be replaced"):
        run("train", [*PLAIN, "data=custom", f"data.train={folder}", f"out={out}", f"cache={cache}"])


def test_the_kyoto_experiment_goes_from_the_other_domain_to_adaptation(train, archive, capsys):
    other = f"data.out_of_domain=[{DEMO / 'other'},{DEMO / 'dev'}]"
    out, results = train("experiment=kyoto", f"data.train={archive}", *sets(), other, f"lm.text={DEMO / 'text.txt.gz'}")
    rows, printed = results["rows"], capsys.readouterr().out
    assert all(text in printed for text in ("hours", "second round", "pooled"))
    hours = [rows[name]["hours"] for name in ("WER to 20", "WER to 30", "WER to 30 with W2W")]
    assert hours == sorted(set(hours))
    assert rows["W2W / second round"]["hours"] > rows["W2W / first round"]["hours"]
    assert rows["VTLN, SAT, MLLR / second round"]["test"]["wer"] < min(15, rows["other domain"]["test"]["wer"])
    assert len(json.loads((out / "labels/report.json").read_text())) == 2
    assert "starter" not in cached(results)


def test_the_starter_decodes_and_aligns_with_no_system_given(cache, tmp_path):
    assert STARTERS["starter"].stat().st_size <= 15e6
    assert STARTERS["starter_encoder"].stat().st_size <= 10e6
    said = [word for u in sentences_of(TALK) for word in u.words]
    (tmp_path / "a.txt").write_text(" ".join(said))
    run("align", [f"audio={TALK}", f"transcript={tmp_path / 'a.txt'}", f"out={tmp_path / 'aligned'}", f"cache={cache}"])
    assert len((tmp_path / "aligned/voice_paul.ctm").read_text().splitlines()) > 0.9 * len(said)
    run("decode", [f"audio={TALK}", f"out={tmp_path}", f"cache={cache}"])
    heard = (tmp_path / "voice_paul.txt").read_text().split()
    assert sum(which_are_right(said, heard)) > 0.25 * len(said)  # it has never heard a synthesiser
    (words,) = cache.glob("stages/shipped_graph-*/words.txt")
    assert {"computer", "internet", "smartphone"} <= set(words.read_text().split())
