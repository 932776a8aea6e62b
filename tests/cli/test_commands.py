"""The commands end to end, on part of the demo corpus, with small models."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from safetensors import safe_open
from safetensors.numpy import save_file

from tedasr.cli.main import run
from tedasr.corpus.reading import read_corpus
from tedasr.scoring.wer import count_errors
from tests.cli.runs import DEMO, TALK, cached, decode


def test_mlan_learns_the_demo_and_records_its_stages(mlan):
    out, results = mlan
    assert results["wer"]["test"] < 15
    assert results["test"]["oracle_wer"] <= results["wer"]["test"]
    assert {stage["kind"] for stage in results["stages"]} == {"train", "lm", "graph", "evaluate"}
    assert {"monophones", "triphones", "other_bottleneck_rbms", "other_bottleneck", "mlan"} <= set(cached(results))
    rows = list(csv.DictReader((out / "logs/csv/metrics.csv").open()))
    losses = [float(row["mlan/loss"]) for row in rows if row["mlan/loss"]]
    assert len(losses) == 3
    assert losses[-1] < losses[0]


def test_a_moved_system_decodes_as_it_did_in_training_without_lightning(mlan, tmp_path, pytestconfig):
    system = shutil.copytree(mlan[0] / "system", tmp_path / "moved (1), é")
    program = "import sys; from tedasr.cli.main import main; main(); assert 'lightning' not in sys.modules"
    arguments = ["decode", f"system={system}", f"audio={DEMO / 'test'}", f"out={tmp_path / 'out'}"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, cwd=pytestconfig.rootpath)
    assert json.loads((tmp_path / "out/results.json").read_text())["talks"] == mlan[1]["test"]["talks"]
    assert {path.suffix for path in (tmp_path / "out").glob("voice_paul.*")} == {
        ".txt",
        ".ctm",
        ".srt",
        ".vtt",
        ".json",
        ".rttm",
    }
    assert {path.suffix for path in system.iterdir()} == {".json", ".safetensors", ".txt", ".arpa"}


def test_a_whole_recording_is_transcribed_and_timed(mlan, tmp_path):
    samples, rate = soundfile.read(TALK)
    audio = tmp_path / "Séance 2 (final), v1.WAV"
    soundfile.write(audio, np.tile(soxr.resample(samples, rate, 44_100)[:, None], 2), 44_100, format="WAV")
    decode(mlan[0] / "system", audio, tmp_path / "out")
    said = [u for u in read_corpus(DEMO / "test").utterances if u.recording.path == TALK]
    heard = (tmp_path / "out/Séance 2 (final), v1.txt").read_text().split()
    assert count_errors([word for utterance in said for word in utterance.words], heard).wer < 25
    lines = [line.split() for line in (tmp_path / "out/Séance 2 (final), v1.ctm").read_text().splitlines()]
    middles = [(float(start) + float(length) / 2, word) for _, _, start, length, word, _ in lines]
    in_place = [any(u.start < middle < u.end and word in u.words for u in said) for middle, word in middles]
    assert np.mean(in_place) > 0.8
    assert not (tmp_path / "out/results.json").exists()


def test_silence_and_a_click_give_no_words(mlan, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    soundfile.write(tmp_path / "in/deep/silence.flac", np.zeros(160_000), 16_000)
    soundfile.write(tmp_path / "in/click.wav", np.array([0.5, -0.5, 0.1]), 8000)
    decode(mlan[0] / "system", tmp_path / "in", tmp_path / "out")
    assert [(tmp_path / "out" / name).read_text() for name in ("deep/silence.txt", "click.txt")] == ["", ""]


def test_decoding_never_overwrites_what_lies_with_the_audio(mlan, tmp_path):
    shutil.copy(TALK, tmp_path / "talk.opus")
    (tmp_path / "talk.srt").write_text("mine")
    with pytest.raises(SystemExit, match=r"talk\.srt lies with the audio"):
        decode(mlan[0] / "system", tmp_path, tmp_path)
    shutil.copy(TALK, tmp_path / "talk.ogg")
    with pytest.raises(SystemExit, match="under one name"):
        decode(mlan[0] / "system", tmp_path, tmp_path / "out")
    assert (tmp_path / "talk.srt").read_text() == "mine"


def test_unreadable_recordings_do_not_stop_the_others(mlan, tmp_path):
    folder = shutil.copytree(DEMO / "test", tmp_path / "talks")
    (folder / "voice_f3.opus").write_text("no audio")
    samples, rate = soundfile.read(folder / "voice_gene.opus")
    samples[100_000] = np.nan  # which only reading it all shows
    (folder / "voice_gene.opus").unlink()
    for name in ("voice_gene.wav", "untranscribed.wav"):
        soundfile.write(folder / name, samples, rate, "FLOAT")
    with pytest.raises(SystemExit, match=r"3 recordings were left out.*voice_f3\.opus cannot be read"):
        decode(mlan[0] / "system", folder, tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("*.ctm")] == ["voice_paul.ctm"]


def test_a_damaged_system_is_named_as_damaged(mlan, tmp_path):
    system = shutil.copytree(mlan[0] / "system", tmp_path / "system")
    (system / "words.txt").write_text("one\n")
    with pytest.raises(SystemExit, match=r"is damaged \(words\.txt"):
        decode(system, TALK, tmp_path / "out")
    with pytest.raises(SystemExit, match=f"Use system={system}"):
        decode(tmp_path, TALK, tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "tensor"),
    [
        ("graph", "arcs"),
        ("graph", "first_arc"),
        ("hmm", "children"),
        ("canonical", "first_gaussian"),
        ("lm", "suffixes"),
    ],
)
def test_a_system_with_a_changed_number_is_refused_whatever_its_manifest_says(mlan, tmp_path, name, tensor):
    system = shutil.copytree(mlan[0] / "system", tmp_path / "system")
    with safe_open(path := system / f"{name}.safetensors", "np") as file:
        arrays, metadata = {key: file.get_tensor(key).copy() for key in file.keys()}, file.metadata()  # noqa: SIM118
    arrays[tensor][4] = 1 << 30
    save_file(arrays, path, metadata)
    with pytest.raises(SystemExit, match=rf"is damaged \({name}\.safetensors has changed\)"):
        decode(system, TALK, tmp_path / "out")
    manifest = json.loads((system / "system.json").read_text())
    (system / "system.json").write_text(json.dumps(manifest | {"checksums": {}}))
    with pytest.raises(SystemExit, match=r"is damaged \(its .* out of"):
        run(
            "align" if name == "lm" else "decode",
            [f"system={system}", f"audio={DEMO / 'test'}", f"out={tmp_path / 'out'}"],
        )


def test_a_sweep_shares_its_upstream_stages(train):
    out, second = train("-m", "model=gmm,hybrid", "model.gmm.states=250", results="1/results.json")
    first = json.loads((out / "0/results.json").read_text())
    assert [cached(first)[name] for name in ("triphones", "graph", "mpe")] == [False] * 3
    assert [cached(second)[name] for name in ("triphones", "graph", "hybrid")] == [True, True, False]
    assert max(first["wer"]["test"], second["wer"]["test"]) < 15
    assert (out / "0/system/gmm.safetensors").exists()
    assert (out / "1/system/network.safetensors").exists()


def test_new_words_of_the_other_domain_leave_the_domains_own_stages_shared(train, mlan, tmp_path):
    corpus = shutil.copytree(DEMO / "other", tmp_path / "talks")
    for stm in corpus.glob("*.stm"):
        stm.write_text(stm.read_text().replace(" the ", " zorblax ", 1))
    _, results = train("model=hybrid_mlan", f"data.out_of_domain={corpus}")
    assert [cached(results)[name] for name in ("sat", "other_pronunciations")] == [True, False]


def test_a_changed_transcript_is_trained_on_anew_but_keeps_its_features(train, tmp_path):
    corpus = shutil.copytree(DEMO / "other", tmp_path / "talks")
    settings = ["model=gmm", "model.sat=false", "model.mpe=false", "data=custom", f"data.train={corpus}"]
    _, first = train(*settings)
    assert len(first["dev"]["talks"]) == len(first["test"]["talks"]) == 1
    assert first["dev"]["talks"].keys() != first["test"]["talks"].keys()
    _, again = train(*settings)
    assert [name for name, hit in cached(again).items() if not hit] == [
        "lexicon",
        "evaluation_corpora",
        "training_corpora",
        "system",
    ]
    for stm in corpus.glob("*.stm"):
        stm.write_text(stm.read_text().replace(" the ", " zorblax ", 1))
    out, changed = train(*settings)
    assert [cached(changed)[name] for name in ("features", "monophones", "language_model")] == [True, False, False]
    assert "zorblax Z AO R B L AE K S" in (out / "system/lexicon.txt").read_text()


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("edinburgh_gmm", ["plain", "SAT", "SAT, MPE", "other domain", "MAP"]),
        ("kyoto_adaptation", ["none", "gender", "VTLN", "MLLR", "VTLN, MLLR", "VTLN, SAT, MLLR"]),
    ],
)
def test_an_experiment_prints_its_rows_and_saves_the_best(train, tmp_path, capsys, name, rows):
    out, results = train(f"experiment={name}")
    printed = capsys.readouterr().out
    assert list(results["rows"]) == rows
    assert all(text in printed for text in [*rows, "voice_paul", "substituted"])
    assert results["wer"]["dev"] == min(row["dev"]["wer"] for row in results["rows"].values())
    assert all(scores["test"]["wer"] < 15 for row, scores in results["rows"].items() if row != "other domain")
    decode(out / "system", DEMO / "test", tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["wer"] == results["wer"]["test"]


def test_the_tedlium_preset_finds_a_releases_sets_dictionary_and_text(train, mlan, tmp_path):
    for part in ("train", "dev", "test"):
        for folder in ("sph", "stm"):
            (tmp_path / "legacy" / part / folder).mkdir(parents=True)
        for audio in (DEMO / part).glob("*.opus"):
            soundfile.write(tmp_path / f"legacy/{part}/sph/{audio.stem}.sph", *soundfile.read(audio), format="NIST")
            shutil.copy(audio.with_suffix(".stm"), tmp_path / f"legacy/{part}/stm")
    lexicon = (mlan[0] / "system/lexicon.txt").read_text().replace(" ZH", " sh").splitlines()
    (tmp_path / "TEDLIUM.152k.dic").write_text("\n".join(["<s> SIL", *lexicon]))
    (tmp_path / "LM").mkdir()
    shutil.copy(DEMO / "text.txt.gz", tmp_path / "LM/news.en.gz")
    out, results = train("model=gmm", "model.mpe=false", "data=tedlium", f"data.root={tmp_path}")
    assert " sh " in (out / "system/lexicon.txt").read_text()
    assert results["lm"]["dev_perplexity"] == mlan[1]["lm"]["dev_perplexity"]
    assert results["wer"]["test"] < 15


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["model.gmm.state=5"], "There is no key model.gmm.state. Did you mean model.gmm.states?"),
        (["beam=5"], "Did you mean .*beam"),
        (["model=hybird"], "There is no model=hybird. Choose from gmm, hybrid, hybrid_mlan, tandem"),
        (["model.gmm.states=many"], "model.gmm.states=many.*Integer"),
        (["search.beam=-1"], r"search.beam=-1.0 is out of range"),
        (["gmm"], "KEY=VALUE"),
        (["lm.max_ngrams=60000000"], "lm.max_ngrams is 60,000,000, and the limit is 50,000,000"),
        (["model.network.module=os.system"], "There is no module os.system"),
        (["trainer.num_nodes=2"], "MASTER_ADDR"),
        ([f"data.train={DEMO / 'other'}"], "Add data=custom"),
        (["data=custom"], "data.train is needed"),
        (["data=tedlium"], "data.root is needed"),
        (
            ["data=custom", f"data.train={DEMO / 'train'}", "model.domain=pooled"],
            "needs a second corpus. Add data.out_of_domain",
        ),
        (["data.dev=/no/such place"], "data.dev: /no/such place does not exist"),
        ([f"data.test={DEMO.parent / 'cli'}"], "holds no transcribed speech"),
        ([f"lm.arpa={DEMO / 'text.txt.gz'}"], r"text\.txt\.gz has no .* line, so it is not an ARPA model"),
        ([f"lm.text=[{DEMO}]"], "lm.text: .* is not a file"),
        (["rover=[a,b]"], "rover needs two or more of an experiment's rows"),
        (["experiment=edinburgh_gmm", "only=[plain,sat]"], "only names 'sat', which is not .* rows: .*'SAT'"),
        (["lm.arpa=a", "lm.text=b"], "lm.arpa is used as it is"),
        (["words=/no/list"], "words: /no/list does not exist"),
        (["model=hybrid", "model.mllr=true"], "model.mllr applies only to GMMs"),
        (["model=hybrid", "model.gmm_share=1"], "model.gmm_share=1.0 is out of range. Give a share below 1"),
        (["model=gmm", "encoder=whisper"], "Use model=hybrid_mlan"),
        (["model.first_level.networks=[nowhere]"], "nowhere does not exist"),
    ],
)
def test_a_mistake_gets_one_line_before_any_training(tmp_path, settings, message):
    with pytest.raises(SystemExit, match=message) as stop:
        run("train", [f"cache={tmp_path}", f"out={tmp_path / 'out'}", *settings])
    assert "\n" not in str(stop.value)
    assert not [path for path in tmp_path.glob("stages/frames*") if path.is_dir()]


def test_a_folder_that_is_no_system_is_not_replaced(tmp_path):
    (tmp_path / "system").mkdir()
    (tmp_path / "system/thesis.tex").touch()
    with pytest.raises(SystemExit, match="will not be replaced"):
        run("train", [f"out={tmp_path}"])


def test_help_does_not_wait_for_torch(pytestconfig):
    program = "import sys; from tedasr.cli.main import main; main(); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", program, "train", "--help"]
    assert b"data=custom" in subprocess.check_output(command, cwd=pytestconfig.rootpath)
