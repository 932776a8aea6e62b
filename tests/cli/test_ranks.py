"""Several ranks, started in each of the ways that users start them."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from tedasr.errors import InputError
from tedasr.recipes.placement import Placement, placement
from tedasr.recipes.settings import TrainerConfig
from tests.cli.runs import DEMO, ON_LATTICES, SMALL, TANDEM_THROUGH_EM

TEDASR = ["-m", "tedasr"]
QUICK = [*SMALL, "trainer.accelerator=cpu", "passes.ngram=false"]
GMM = [*QUICK, "model=gmm", "passes.rnn=false", "model.gmm.mpe.iterations=1"]
PLAIN = [*GMM, "model.sat=false", "model.mpe=false"]
SHARED = {"features", "monophones", "tree", "projection", "triphones", "cmllr", "sat", "mpe_lattices", "mpe", "test"}


def start(*arguments, **env):
    env = {**os.environ, "OMP_NUM_THREADS": "1", **env}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=env, text=True, **pipes)


def finish(*processes):
    outputs = [process.communicate(timeout=900)[0] for process in processes]
    print(*outputs)
    assert not any(process.returncode for process in processes)
    return outputs


def places(folder):
    return [f"cache={folder / 'cache'}", f"out={folder / 'out'}"]


def results_in(folder):
    return json.loads((folder / "out/results.json").read_text())


def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    finish(start(*TEDASR, "train", *GMM, *places(folder)))
    return folder


def test_three_ranks_on_two_shards_give_the_system_that_one_gives(alone, tmp_path):
    finish(start(*TEDASR, "train", *GMM, *places(tmp_path), "trainer.devices=3"))
    for name in ("features", "canonical", "first_pass", "gmm", "hmm"):
        assert len({(folder / f"out/system/{name}.safetensors").read_bytes() for folder in (alone, tmp_path)}) == 1
    results = results_in(tmp_path)
    assert results["test"] == results_in(alone)["test"]
    assert {stage["name"] for stage in results["stages"] if stage["ranks"] == 3} >= SHARED


def test_two_nodes_train_networks_and_the_recurrent_model(tmp_path):
    keys, where = [*QUICK, "model=hybrid", "model.sat=false", *places(tmp_path), "trainer.num_nodes=2"], address()
    first, second = finish(*(start(*TEDASR, "train", *keys, NODE_RANK=rank, **where) for rank in "01"))
    results = results_in(tmp_path)
    assert {s["name"] for s in results["stages"] if s["ranks"] == 2} >= {
        "hybrid_rbms",
        "hybrid",
        "mmi",
        "recurrent_model",
    }
    assert results["wer"]["test"] < 15
    assert "WER" in first
    assert "WER" not in second


@pytest.mark.parametrize(("model", "stage"), [(ON_LATTICES, "mpe"), (TANDEM_THROUGH_EM, "through_em")])
def test_two_ranks_train_a_network_on_lattices_and_through_em(alone, tmp_path, model, stage):
    keys = [*GMM, *model, f"cache={alone / 'cache'}", f"out={tmp_path / 'out'}", "trainer.devices=2"]
    finish(start(*TEDASR, "train", *keys))
    results = results_in(tmp_path)
    assert [each["ranks"] for each in results["stages"] if each["name"] == stage] == [2]
    assert results["wer"]["test"] < 15


def test_a_sweep_runs_under_torchrun(alone, tmp_path):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={address()['MASTER_PORT']}"]
    keys = [*GMM, f"cache={alone / 'cache'}", f"out={tmp_path}", "trainer.devices=2", "search.beam=9,10"]
    (output,) = finish(start(*launcher, *TEDASR, "train", "-m", *keys))
    assert output.count("Trials by dev WER") == 1
    for trial in "01":
        stages = json.loads((tmp_path / trial / "results.json").read_text())["stages"]
        assert [stage["ranks"] for stage in stages if stage["name"] == "dev"] == [2]


@pytest.mark.parametrize("command", ["decode", "align"])
def test_tasks_of_srun_share_the_recordings(alone, tmp_path, command):
    keys = [command, f"system={alone / 'out/system'}", f"audio={DEMO / 'test'}", f"cache={alone / 'cache'}"]
    finish(start(*TEDASR, *keys, f"out={tmp_path / 'one'}"))
    step = {"SLURM_STEP_NUM_TASKS": "2", "SLURM_NODELIST": "127.0.0.1", "MASTER_PORT": address()["MASTER_PORT"]}
    keys += [f"out={tmp_path / 'two'}", "trainer.devices=2"]
    finish(*(start(*TEDASR, *keys, SLURM_PROCID=rank, SLURM_LOCALID=rank, **step) for rank in "01"))
    one, two = ({path.name: path.read_text() for path in (tmp_path / name).glob("*.ctm")} for name in ("one", "two"))
    assert one == two
    assert len(one) > 1
    if command == "decode":
        assert json.loads((tmp_path / "two/results.json").read_text())["wer"] == results_in(alone)["wer"]["test"]


@pytest.mark.parametrize(("victim", "kill"), [("0", signal.SIGTERM), ("1", signal.SIGKILL)])
def test_a_rank_that_is_killed_ends_the_other(tmp_path, victim, kill):
    where = address()
    ranks = {
        n: start(*TEDASR, "train", *PLAIN, *places(tmp_path), "trainer.num_nodes=2", NODE_RANK=n, **where) for n in "01"
    }
    while not list(tmp_path.glob("cache/stages/monophones-*.partial")):
        assert ranks["0"].poll() is None
        time.sleep(0.05)
    time.sleep(1)
    ranks[victim].send_signal(kill)
    output = {number: process.communicate(timeout=120)[0] for number, process in ranks.items()}
    assert all(process.returncode for process in ranks.values())
    assert ("Error: Rank 1 was killed" in output["0"]) == (victim == "1")


def test_the_first_rank_reports_another_ranks_error(tmp_path):
    script = "from tests.cli.test_ranks import *; from tedasr.recipes.team import on_every_rank as every\n"
    process = start("-c", script + "every(TrainerConfig('cpu', 3), fail_on_the_last, 'it is the last', None)")
    assert "InputError: it is the last" in process.communicate(timeout=120)[0]


def fail_on_the_last(member, message, progress):
    if member.ranks.index == 2:
        raise InputError(message)


def test_a_task_of_srun_is_a_rank_only_when_ranks_are_asked_for(monkeypatch):
    for name, value in {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "1", "SLURM_LOCALID": "0"}.items():
        monkeypatch.setenv(name, value)
    assert placement(TrainerConfig()).rank == 0
    assert placement(TrainerConfig(devices=4, num_nodes=2)) == Placement(4, 0, by_hand=True)
    with pytest.raises(InputError, match="2 processes were started, for 3 ranks"):
        placement(TrainerConfig(devices=3))
