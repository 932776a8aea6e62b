import shutil
import threading
import time
from dataclasses import dataclass

import pytest
import torch

from tedasr.recipes.cache import build_once
from tedasr.recipes.run import Run, stage
from tedasr.recipes.sources import SourceFile


@pytest.fixture
def new_run(tmp_path):
    return lambda: Run(tmp_path / "cache", torch.device("cpu"))


@dataclass
class Options:
    times: int


def repeat(run, folder, source, options):
    (folder / "text").write_text(source.path.read_text() * options.times)


def test_a_stage_runs_again_only_when_its_inputs_or_its_version_change(new_run, tmp_path):
    def result(text, times, version=1):
        (tmp_path / "source").write_text(text)
        run = new_run()
        artifact = stage("train", version)(repeat)(run, "repeat", SourceFile(tmp_path / "source"), Options(times))
        return (artifact.folder / "text").read_text(), run.records[-1].cached

    assert [result("a", 2), result("a", 2), result("b", 2), result("a", 3), result("a", 2, version=2)] == [
        ("aa", False),
        ("aa", True),
        ("bb", False),
        ("aaa", False),
        ("aa", False),
    ]


def test_an_input_that_a_key_cannot_follow_is_refused(new_run, tmp_path):
    with pytest.raises(TypeError, match="cannot follow"):
        stage("train", 1)(repeat)(new_run(), "repeat", tmp_path, Options(1))


def test_a_stage_that_fails_or_was_killed_leaves_nothing_to_trust(tmp_path):
    with pytest.raises(ZeroDivisionError):
        build_once(tmp_path / "stage", lambda folder: (folder / "half").write_text(str(1 / 0)))
    (tmp_path / "stage.partial").mkdir()
    (tmp_path / "stage.partial/stale").touch()
    assert not build_once(tmp_path / "stage", lambda folder: (folder / "whole").touch())
    assert [path.name for path in (tmp_path / "stage").iterdir()] == ["whole"]


def test_two_that_need_a_stage_at_once_build_it_once(tmp_path):
    builds = []
    threads = [
        threading.Thread(target=build_once, args=(tmp_path / "stage", lambda _: (time.sleep(0.2), builds.append(1))))
        for _ in range(2)
    ]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert builds == [1]


def test_an_inner_stages_time_is_not_counted_twice(new_run, monkeypatch):
    run = new_run()
    monkeypatch.setattr("tedasr.recipes.run.time.perf_counter", iter([0, 1, 4, 10]).__next__)
    with run.timed("outer", "train"), run.timed("inner", "evaluate"):
        pass
    monkeypatch.undo()
    assert {record.name: record.seconds for record in run.records} == {"inner": 3, "outer": 7}


def test_what_was_built_on_a_stage_is_not_reused_once_that_is_made_again(new_run):
    @stage("train", 1)
    def draw(run, folder):
        (folder / "text").write_text(str(time.perf_counter()))

    def both():
        first = draw(run := new_run(), "draw")
        return first.folder, stage("train", 1)(repeat)(run, "repeat", first / "text", Options(1)).folder

    shutil.rmtree(both()[0])
    first, second = both()
    assert (first / "text").read_text() == (second / "text").read_text()
