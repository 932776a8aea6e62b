"""`cache` and `doctor`."""

import os
import subprocess
import time

import pytest

from tedasr.cli.doctor import k2_command
from tedasr.cli.main import run
from tedasr.recipes.cache import build_once, mark_in_use


def test_the_cache_is_pruned_from_what_was_used_longest_ago(tmp_path, capsys):
    folders = [tmp_path / "stages" / f"tree-{number:024}" for number in range(4)]
    for number, folder in enumerate(folders):
        build_once(folder, lambda new: (new / "data").write_bytes(bytes(1000)))
        os.utime(folder, (0, time.time() - 86_400 * (number + 1)))
    for name in (f"tree-{9:024}.partial", "my thesis"):
        (tmp_path / "stages" / name).mkdir()
    build_once(folders[3], pytest.fail)

    user = mark_in_use(tmp_path)
    with pytest.raises(SystemExit, match="A run is using"):
        run("cache", [f"cache={tmp_path}", "keep_gb=0"])
    del user
    run("cache", [f"cache={tmp_path}", "keep_days=2.5"])
    assert [folder.exists() for folder in folders] == [True, True, False, True]
    run("cache", [f"cache={tmp_path}", "keep_gb=0.000001"])
    assert {path.name for path in tmp_path.glob("stages/*/")} == {folders[3].name, "my thesis"}
    assert "Removed 2 stages" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="out of range"):
        run("cache", [f"cache={tmp_path}", "keep_gb=-1"])


def test_the_doctor_names_the_engine_and_its_command_picks_the_latest_matching_k2(capsys):
    run("doctor", [])
    assert "search.engine=auto takes" in capsys.readouterr().out
    builds = ["20260101+cuda12.8.torch2.11.0", "20260301+cuda12.8.torch2.11.0", "20260401+cuda13.0.torch2.11.0"]
    index = " ".join(f"k2-1.24.4.dev{build}-cp312.whl" for build in [*builds, "20260501+cuda12.8.torch2.11.01"])
    script = f'curl() {{ echo {index}; }}; pip() {{ echo "$@"; }}; {k2_command("2.11.0+cu128", "12.8")}'
    assert subprocess.check_output(["bash", "-c", script], text=True).split()[-1] == f"k2==1.24.4.dev{builds[1]}"
