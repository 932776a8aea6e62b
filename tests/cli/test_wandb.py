"""What is sent to Weights & Biases, read back from offline runs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record

from tedasr.cli.main import run
from tedasr.recipes import training, wandb_sink
from tests.cli.runs import SMALL

PLAIN = ["model=gmm", "model.sat=false", "model.mpe=false", "passes.rnn=false", "logger=wandb", "logger.wer_points=0"]


@pytest.fixture(autouse=True)
def _apart(monkeypatch, tmp_path):
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    yield
    wandb.teardown()


def wandb_records(data):
    """The client writes LevelDB's log format: 32 KiB blocks of pieces with 7-byte headers, after one of its own."""
    at, record = 7, b""
    while at + 7 <= len(data):
        length, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        record += data[at + 7 : at + 7 + length]
        at += 7 + length
        at += -at % 32768 if -at % 32768 < 7 else 0
        if kind in (1, 4):
            yield Record.FromString(record)
            record = b""


def logged(out):
    """The run's own record, its artifacts' kinds, and its points."""
    (log,) = out.glob("wandb/offline-run-*/*.wandb")
    records = list(wandb_records(log.read_bytes()))
    rows = (record.history.item for record in records if record.HasField("history"))
    points = [{"/".join(item.nested_key) or item.key: json.loads(item.value_json) for item in row} for row in rows]
    return next(record.run for record in records if record.HasField("run")), {r.artifact.type for r in records}, points


def curve(points, stage, metric):
    return {point[f"{stage}/step"]: point[f"{stage}/{metric}"] for point in points if f"{stage}/{metric}" in point}


def test_it_gets_curves_tables_and_the_system(train):
    settings = ["logger=wandb", "logger.offline=true", "logger.wer_points=3", "logger.wer_minutes=0.5"]
    out, results = train("model=hybrid", "model.gmm.states=260", "logger.artifact=true", *settings)
    record, artifacts, points = logged(out)
    config = {item.key: json.loads(item.value_json) for item in record.config.update}
    assert config["model"]["gmm"]["states"] == 260
    assert "model" in artifacts
    likelihoods = curve(points, "triphones", "log_likelihood")
    assert list(likelihoods) == list(range(1, 9))
    assert likelihoods[8] > likelihoods[1]
    assert list(curve(points, "triphones", "dev_wer")) == [3, 6, 8]
    assert list(curve(points, "hybrid", "dev_wer")) == list(curve(points, "hybrid", "loss")) == [1, 2, 3]
    assert curve(points, "hybrid", "dev_wer")[3] < 25
    assert curve(points, "hybrid_rbms", "layer_2_reconstruction_error")
    assert list(curve(points, "test_passes", "wer").values()) == list(results["test"]["wer_after"].values())
    assert [point["wer/test"] for point in points if "wer/test" in point] == [results["wer"]["test"]]
    tables = {path.name.rsplit("_", 2)[0]: json.loads(path.read_text()) for path in out.rglob("*.table.json")}
    assert {row[0]: row[1] for row in tables["test_talks"]["data"]} == {
        t: e["wer"] for t, e in results["test"]["talks"].items()
    }
    assert len(tables["test_worst"]["data"]) == len(results["test"]["worst"])


def test_a_sweeps_trials_are_runs_of_one_group(train):
    out, _ = train("-m", *PLAIN, "logger.offline=true", "search.beam=9,10", results="sweep.json")
    (first, artifacts, _), (second, _, _) = logged(out / "0"), logged(out / "1")
    assert first.run_group == second.run_group == out.name
    assert first.run_id != second.run_id
    assert "model" not in artifacts


def test_a_run_that_was_stopped_continues_its_curves(cache, tmp_path, monkeypatch):
    keys = [*SMALL, *PLAIN, "logger.offline=true", f"cache={cache}"]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(training, "tune", lambda *arguments: 1 / 0)
        run("train", [*keys, f"out={tmp_path / '0'}"])
    for name in "12":
        run("train", [*keys, f"out={tmp_path / name}"])
    runs, _, points = zip(*(logged(tmp_path / name) for name in "012"), strict=True)
    assert runs[0].run_id == runs[1].run_id != runs[2].run_id
    assert [len(curve(each, "triphones", "log_likelihood")) for each in points] == [8, 0, 8]
    assert [bool(curve(each, "test_passes", "wer")) for each in points] == [False, True, True]


def test_training_goes_on_when_the_service_is_down(train, monkeypatch, caplog):
    class Down(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(503)

    with ThreadingHTTPServer(("127.0.0.1", 0), Down) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
        monkeypatch.setattr(wandb_sink, "PATIENCE", 2.0)
        out, results = train(*PLAIN)
        server.shutdown()
    assert "wandb does not answer" in caplog.text
    assert [point["wer/test"] for point in logged(out)[2] if "wer/test" in point] == [results["wer"]["test"]]
