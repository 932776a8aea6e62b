import pytest

from tedasr.cli.composing import composed
from tedasr.cli.main import run
from tedasr.recipes.config import TrainConfig
from tests.corpus.files import put

CALLBACK = "{callbacks: {mine: {_target_: pathlib.Path.touch, _args_: [{_target_: pathlib.Path, _args_: [ran]}]}}}"


def test_a_users_folder_adds_presets(tmp_path, capsys):
    folder = tmp_path / "my presets (1)"
    put(folder / "data/ours.yaml", "root: /hydra\ntrain: ${data.root}/talks\n")
    put(
        folder / "experiment/deep.yaml",
        "# @package _global_\ndefaults: [{override /model: hybrid}]\nmodel: {network: {layers: 9}}",
    )
    config = composed("train", TrainConfig, ["data=ours", "experiment=deep"], folder)
    assert (config.data.train, config.model.kind, config.model.network.layers) == ("/hydra/talks", "hybrid", 9)
    run("train", ["--config-dir", str(folder), "experiment=deep", "--cfg", "job"])
    assert "layers: 9" in capsys.readouterr().out


@pytest.mark.parametrize(
    "preset",
    [
        f"# @package _global_\nhydra: {CALLBACK}",
        f'# @package _global_\n"\\x68ydra": {CALLBACK}',
        f"# @package hydra\n{CALLBACK}",
        "defaults: [../../outside]",
        "# @package _global_\nlogger: {project: '${oc.env:HOME}'}",
        "# @package _global_\nwords: env\nlogger: {project: '${oc.${words}:HOME}'}",
    ],
)
@pytest.mark.parametrize("option", ["--config-dir", "--config-d", "-cd"])
def test_a_preset_cannot_run_code_or_read_the_environment(tmp_path, monkeypatch, preset, option):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "outside.yaml", f"# @package _global_\nhydra: {CALLBACK}")
    put(tmp_path / "presets/experiment/theirs.yaml", preset)
    with pytest.raises(SystemExit, match=r"theirs\.yaml"):
        run("train", [option, "presets", "experiment=theirs", "data.dev=nowhere"])
    assert not (tmp_path / "ran").exists()


def test_only_runs_the_rows_that_it_names_and_combines_none_that_it_lacks():
    def edinburgh(*rows):
        return composed("train", TrainConfig, ["experiment=edinburgh", f"only={list(rows)}"], None)

    members = ["tandem MLAN / SAT, MPE", "hybrid MLAN / SAT"]
    some = edinburgh(members[0], "GMM / plain")
    assert list(some.checked_models()) == [members[0], "GMM / plain"]
    assert some.checked_models()[members[0]] == edinburgh().checked_models()[members[0]]
    assert some.combined == []
    assert edinburgh("GMM / plain", *members).combined == edinburgh().combined == members
