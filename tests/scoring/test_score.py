import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from tedasr.cli.main import run
from tedasr.errors import InputError
from tedasr.scoring.report import bootstrap, score

COUNTS = ("correct", "substituted", "deleted", "inserted")
STM = """;; a remark
talk 1 ann 0 4 <o,f0,female> it 's a (uh) { big / large / @ } dog
talk 1 gap 4 6 <o> ignore_time_segment_in_scoring
talk 1 ann 6 9 <o> {NOISE} in 1984 (Laughter)
other A bob 0 2 never heard
"""


def ctm(*lines):
    return "".join(
        f"talk A {start + number / 2} 0.5 {word}\n" for start, text in lines for number, word in enumerate(text.split())
    )


def scored(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return score(*(folder / name.replace("_", ".") for name in files))


def counts(figures):
    return tuple(figures[name] for name in COUNTS)


@pytest.mark.parametrize(
    ("hypothesis", "expected"),
    [
        (ctm((0, "It's a large dog"), (4, "ignored words"), (6, "in nineteen eighty four")), (9, 0, 0, 0)),
        (ctm((0, "it 's a uh dog"), (6, "in 1984")), (8, 0, 0, 0)),
        (ctm((0, "it's a big fog"), (6, "nineteen eighty four"), (20, "late")), (7, 1, 1, 1)),
    ],
)
def test_stm_conventions(tmp_path, hypothesis, expected):
    figures = scored(tmp_path, ref_stm=STM, hyp_ctm=hypothesis)
    assert counts(figures["talks"]["talk"]) == expected
    assert counts(figures["talks"]["other"]) == (0, 0, 2, 0)


@pytest.mark.parametrize(
    ("ref", "hyp"),
    [
        ("One two, three.\nFour 5 six\n", "one two tree\nfour five\n"),
        ("one\ntwo three four five six", "one two tree four\nfive"),
        ("one two three\nfour five six", "one two tree four\nfive"),
        ("01 one two three\n02 four five six", "01 one two tree\n02 four five"),
        ("a-01 one two three\na-02 four five six\n", "a-02 four five\na-01 one two tree\n"),
    ],
)
def test_text_is_paired_by_line_as_a_whole_or_by_name(tmp_path, ref, hyp):
    figures = scored(tmp_path, ref_txt=ref, hyp_txt=hyp)
    assert (counts(figures), figures["confusions"], figures["deletions"]) == (
        (4, 1, 1, 0),
        [["three", "tree", 1]],
        [["six", 1]],
    )


def test_a_folder_is_scored_as_decode_names_it_and_words_are_read_in_context(tmp_path):
    (tmp_path / "My talk.stm").write_text("rec 1 ann 0 9 $5 million, café\n")
    (tmp_path / "My talk.ctm").write_text(ctm((0, "$5 million cafe")).replace("talk", "My_talk"))
    (tmp_path / "untranscribed.ctm").write_text("untranscribed 1 0 1 word\n")
    assert counts(score(tmp_path, tmp_path)) == (4, 0, 0, 0)


@pytest.mark.skipif(not shutil.which("sctk"), reason="NIST's SCTK is not installed")
@pytest.mark.parametrize("seed", range(3))
def test_the_counts_are_those_of_sclite(tmp_path, seed):
    rng, references, words = np.random.default_rng(seed), [], []
    for number in range(300):
        said = rng.choice([*"abcd" * 4, "(a)", "(b)", "{ a / b }", "{ c d / a }"], rng.integers(1, 12))
        text = "ignore_time_segment_in_scoring" if number % 30 == 7 else " ".join(said)
        references.append(f"talk A ann {10 * number} {10 * number + rng.integers(5, 11)} {text}\n")
        words.append((10 * number, " ".join(rng.choice(list("abcd"), rng.integers(0, 14)))))
    ours = scored(tmp_path, ref_stm="".join(references), hyp_ctm=ctm(*words))
    command = "sctk sclite -r ref.stm stm -h hyp.ctm ctm -D -o rsum stdout"
    report = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    assert counts(ours) == tuple(map(int, re.search(r"Sum .*?\|.*?\|(.*)\|", report)[1].split()[:4]))


def test_the_interval_is_that_of_the_normal_approximation():
    errors = np.random.default_rng(0).poisson(10, 400)
    expected = errors.mean() + np.array([-1.96, 1.96]) * errors.std() / 20
    np.testing.assert_allclose(bootstrap(errors, np.full(400, 100)), expected, atol=0.04)


def test_a_small_steady_difference_is_told_from_the_noise_that_both_share(tmp_path):
    wrong = np.random.default_rng(0).integers(0, 40, 20)
    ref, hyp, other = (
        "".join("x " * n + "a " * (50 - n) + "\n" for n in each) for each in (0 * wrong, wrong, wrong + 1)
    )
    figures = scored(tmp_path, ref_txt=ref, hyp_txt=hyp, other_txt=other)
    assert figures["interval"][1] - figures["interval"][0] > 10
    assert (figures["other"]["difference"], figures["other"]["interval"]) == (2, [2, 2])


def test_the_command_scores_folders_and_confidences(tmp_path, capsys):
    (tmp_path / "1-2.trans.txt").write_text("1-2-0 GOOD DAY\n1-2-1 BAD\n")
    (tmp_path / "1-2-0.ctm").write_text("1-2-0 1 0 1 good 0.9\n1-2-0 1 1 1 bay 0.1\n")
    run("score", [f"ref={tmp_path}", f"hyp={tmp_path}"])
    assert "day > bay (1)" in capsys.readouterr().out
    run("score", [f"ref={tmp_path}", f"hyp={tmp_path}", "format=json"])
    figures = json.loads(capsys.readouterr().out)
    assert counts(figures["talks"]["1-2"]) == (1, 1, 1, 0)
    assert figures["normalised_cross_entropy"] == pytest.approx(1 + np.log2(0.9), abs=1e-3)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ref_stm": STM, "hyp_ctm": "talk A 0 x dog"}, r"hyp\.ctm, line 1: this is not CTM"),
        ({"ref_stm": STM, "hyp_ctm": "walk A 0 1 dog"}, "has 'walk', which .* lacks"),
        ({"ref_txt": "\n", "hyp_txt": "dog"}, "holds no words"),
        ({"ref_trn": "dog", "hyp_txt": "dog"}, "line 1: this is not TRN"),
    ],
)
def test_a_fault_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, **files)
