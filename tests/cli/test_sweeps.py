import json
import shutil
import subprocess
import sys

import pytest

from tests.cli.runs import DEMO, SMALL, cached

PLAIN = ["model=gmm", "model.sat=false", "model.mpe=false", "passes.rnn=false", "passes.ngram=false"]


@pytest.fixture
def sweep(cache, tmp_path):
    def sweep(*settings):
        command = [
            sys.executable,
            "-m",
            "tedasr",
            "train",
            *SMALL,
            *PLAIN,
            f"cache={cache}",
            f"out={tmp_path}",
            *settings,
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (tmp_path / "sweep.json").exists(), done.stderr
        return done, json.loads((tmp_path / "sweep.json").read_text())

    return sweep


@pytest.mark.parametrize(("launcher", "states"), [("joblib", 231), ("submitit_local", 232)])
def test_trials_that_start_together_share_their_stages_and_outlive_one_that_fails(sweep, tmp_path, launcher, states):
    done, trials = sweep(f"sweep={launcher}", "search.beam=2,12,-1", f"model.gmm.states={states}")
    assert [trial["trial"] for trial in trials] == ["1", "0", "2"]
    assert done.returncode == 1
    assert "1 of 3 trials failed. Trial 2: search.beam=-1.0 is out of range" in done.stderr
    assert "search.beam=12" in done.stdout
    made = [not cached(json.loads((tmp_path / f"{n}/results.json").read_text()))["triphones"] for n in "01"]
    assert sum(made) == 1


def test_optuna_is_given_the_dev_wer(sweep, tmp_path):
    done, trials = sweep("sweep=optuna", "search.beam=interval(1,5)", "hydra.sweeper.n_trials=2")
    assert (done.returncode, len(trials)) == (0, 2)
    assert f"best_value: {trials[0]['wer']['dev']}" in (tmp_path / "optimization_results.yaml").read_text()


def test_the_report_shows_errors_and_keeps_names_as_text(train, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    shutil.copy(DEMO / "test/voice_paul.opus", tmp_path / f"{name}.opus")
    (tmp_path / f"{name}.stm").write_text((DEMO / "test/voice_paul.stm").read_text().replace(" the ", " zebra ", 1))
    out, results = train(*PLAIN, f"data.test={tmp_path}")
    page = (out / "report.html").read_text()
    assert "&lt;img src=x onerror=alert(1)&gt;" in page
    assert "<img" not in page
    assert "<del>zebra</del> <ins>the</ins>" in page
    assert f"test {results['wer']['test']:.2f}%" in page
    assert "<b>triphones</b>, log likelihood" in page
