"""Every kind of neural system, end to end."""

import csv
import json

import pytest
import torch
from safetensors.torch import load_file

from tedasr.neural.network import Network
from tedasr.recipes.saving import read_system
from tedasr.recipes.system import System
from tests.cli.runs import DEMO, TANDEM_THROUGH_EM, cached, decode
from tests.neural.encoders import tiny_encoder


def decodes_as_in_training(out, results, folder):
    decode(out / "system", DEMO / "test", folder)
    return json.loads((folder / "results.json").read_text())["wer"] == results["wer"]["test"] < 15


def curve(out, name):
    return [float(row[name]) for row in csv.DictReader((out / "logs/csv/metrics.csv").open()) if row[name]]


def test_a_tandem_of_posteriors_is_fine_tuned_through_em(train, tmp_path):
    out, results = train(*TANDEM_THROUGH_EM, "model.tandem.outputs=posteriors")
    assert {"through_em", "tandem_projection", "tandem_sat"} <= set(cached(results))
    assert curve(out, "through_em/loss")
    assert decodes_as_in_training(out, results, tmp_path)


@pytest.mark.parametrize("criterion", ["smbr", "mmi"])
def test_a_hybrid_is_realigned_and_sequence_trained(train, criterion):
    settings = ["model.network.realign=true", f"model.network.sequence.criterion={criterion}"]
    out, results = train("model=hybrid", "model.mpe=true", "model.network.sequence.rate=0.0005", *settings)
    accuracies = curve(out, "mpe/frame_accuracy")
    assert accuracies[1] > accuracies[0] > 0.5
    assert results["wer"]["test"] < 15


def test_a_hybrids_weights_are_averaged_and_its_gmm_joins_the_search(train, mlan):
    before, after = (
        train("model=hybrid_mlan", key, "model.gmm_share=0")[0] / "system"
        for key in ("model.mpe=false", "model.network.sequence.averaging=0")
    )
    first, last, mean = (load_file(each / "network.safetensors") for each in (before, after, mlan[0] / "system"))
    assert not torch.equal(first["output.weight"], last["output.weight"])
    torch.testing.assert_close(mean["output.weight"], 0.35 * first["output.weight"] + 0.65 * last["output.weight"])
    saved = (read_system(each) for each in (mlan[0] / "system", after))
    joint, alone = (System.from_files(each.paths, each.settings, torch.device("cpu")).acoustics.model for each in saved)
    assert joint.gmm_share == 0.35
    assert isinstance(alone, Network)


def test_mlan_takes_several_networks_and_trains_them_further(train, mlan, tmp_path):
    levels = [f"model.first_level.networks=[other,'{mlan[0] / 'system'}']", "model.first_level.retrain=true"]
    out, results = train("model=hybrid_mlan", *levels)
    assert {"first_level_1_retrained", "first_level_2_bridge", "first_level_2_retrained"} <= set(cached(results))
    assert decodes_as_in_training(out, results, tmp_path)


def test_mlan_over_an_encoder_with_noisy_copies(train, tmp_path):
    name = tiny_encoder("whisper", tmp_path / "my model")
    copies = ["model.network.augmentation.speed_copies=0", "model.network.augmentation.noisy_copies=1"]
    out, results = train("encoder=whisper", f"model.encoder.name={name}", "model.sat=true", *copies)
    assert "copy_1_encoder_features" in cached(results)
    assert "other_bottleneck" not in cached(results)
    assert decodes_as_in_training(out, results, tmp_path)


def test_the_edinburgh_experiment_prints_its_tables_and_saves_the_combination(train, tmp_path, capsys):
    out, results = train("experiment=edinburgh", "passes.rnn=false", "model.network.training.rate=0.01")
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("tandem MLAN", "WER after each pass", "ngram", "ROVER"))
    assert len(results["rows"]) == 14
    assert list(results["rows"]["ROVER"]["test"]["wer_after"]) == ["first_pass", "ngram", "mbr"]
    assert json.loads((out / "system/system.json").read_text())["members"] == 2
    assert decodes_as_in_training(out, results, tmp_path)


def test_the_depth_experiment_draws_its_figure(train):
    quick = ["passes.rnn=false", "passes.ngram=false", "passes.mbr=false", "model.network.training.max_epochs=1"]
    out, results = train("experiment=depth", *quick, "search.max_active=200")
    assert {"1 / pretrained", "6 / not pretrained"} < set(results["rows"])
    assert (out / "rows.png").read_bytes().startswith(b"\x89PNG")
