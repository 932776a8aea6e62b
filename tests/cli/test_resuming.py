"""A run that is stopped goes on, and ends as it would have."""

import json
import resource
import signal
import subprocess
import sys
import time

import pytest

from tedasr.cli.main import run
from tedasr.recipes import fitting
from tests.cli.runs import ON_LATTICES, SMALL, TANDEM_THROUGH_EM

PLAIN = [*SMALL, "model=gmm", "model.sat=false", "model.mpe=false", "passes.rnn=false", "passes.ngram=false"]
TEDASR = [sys.executable, "-m", "tedasr", "train"]


class Stopped(BaseException):
    pass


def system_in(out):
    return {path.name: path.read_bytes() for path in (out / "system").glob("*") if path.name != "system.json"}


@pytest.mark.parametrize(
    ("model", "stops"),
    [
        (["model=gmm", "passes.rnn=false"], {"monophones", "mixtures", "minimum_phone_error"}),
        (
            ["model=hybrid", "model.sat=false", "model.network.training.regularisation.dropout=0.1"],
            {"recurrent_lm", "pretrain", "cross_entropy", "lattice_free_mmi"},
        ),
        ([*ON_LATTICES, "passes.rnn=false"], {"sequence_training"}),
        ([*TANDEM_THROUGH_EM, "model.sat=false", "passes.rnn=false"], {"through_em"}),
    ],
)
def test_a_run_that_stops_within_every_stage_repeats_no_epoch(train, tmp_path, monkeypatch, model, stops):
    settings = [*model, "passes.ngram=false"]
    undisturbed, _ = train(*settings)
    save, epochs = fitting._Resumable.on_train_epoch_end, []

    def save_and_stop(self, trainer, module):
        save(self, trainer, module)
        epochs.append((self.path, trainer.current_epoch))
        if self.path.exists() and trainer.current_epoch == (trainer.max_epochs - 1) // 2:
            raise Stopped

    monkeypatch.setattr(fitting, "WORTH_SAVING", 0)
    monkeypatch.setattr(fitting._Resumable, "on_train_epoch_end", save_and_stop)
    stopped = set()
    while not (tmp_path / "out/results.json").exists():
        try:
            run("train", [*SMALL, *settings, f"cache={tmp_path}", f"out={tmp_path / 'out'}"])
        except Stopped:
            stopped.add(epochs[-1][0].parts[-3].partition("-")[0])
    assert stopped >= stops
    assert len(set(epochs)) == len(epochs)
    assert system_in(tmp_path / "out") == system_in(undisturbed)
    assert len({(out / "logs/csv/metrics.csv").read_text() for out in (undisturbed, tmp_path / "out")}) == 1


def test_signals_and_a_full_disk_lose_nothing(train, tmp_path):
    undisturbed, results = train(*PLAIN)
    keys = [*PLAIN, f"cache={tmp_path}", f"out={tmp_path / 'out'}"]
    for kill, stage, statuses in ((signal.SIGTERM, "monophones", {-15, 143}), (signal.SIGKILL, "mixtures", {-9})):
        process = subprocess.Popen([*TEDASR, *keys])
        while not list(tmp_path.glob(f"stages/{stage}-*.partial")):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.3)
        process.send_signal(kill)
        assert process.wait(60) in statuses
    run("train", keys)
    assert json.loads((tmp_path / "out/results.json").read_text())["wer"] == results["wer"]

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    for change in ("model.gmm.states=150", "search.beam=11"):  # within a stage, and while the system is saved
        done = subprocess.run([*TEDASR, *keys, change], preexec_fn=little_room, capture_output=True, text=True)
        assert "Error: The disk is full" in done.stderr
        assert system_in(tmp_path / "out") == system_in(undisturbed)
    assert not list((tmp_path / "out").glob(".*"))
