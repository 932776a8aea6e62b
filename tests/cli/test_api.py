import re
import shutil
import subprocess
import sys

import pytest

import tedasr
from tedasr.extensions import Extension
from tests.cli.runs import SMALL, TALK, cached
from tests.corpus.files import put


def test_the_manuals_examples_run(cache, tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    for suffix in (".opus", ".stm"):
        shutil.copy(TALK.with_suffix(suffix), f"talk{suffix}")
    train, names = tedasr.train, {"__name__": "__main__"}
    monkeypatch.setattr(
        tedasr, "train", lambda *keys: train(*SMALL, f"cache={cache}", "passes.rnn=false", *keys), False
    )
    examples = re.findall(r"```python\n(.*?)```", (pytestconfig.rootpath / "docs/python.md").read_text(), re.DOTALL)
    exec("\n".join(examples), names)
    assert names["errors"]["wer"] < 25
    assert len(names["alignment"].found) == len(names["transcript"].words) > 50
    assert names["results"]["wer"]["test"] < 15
    assert names["own"].text.split()[:3] == names["transcript"].text.split()[:3]

    program = [sys.executable, "-m", "tedasr", "decode", "system=own/system", "audio=talk.opus", "out=heard"]
    assert "There is no module" in subprocess.run(program, capture_output=True, text=True).stderr
    put(tmp_path / "mine.py", "import tedasr\n" + examples[-1].partition("results =")[0])
    put(tmp_path / "mine-1.dist-info/METADATA", "Name: mine\n")
    put(
        tmp_path / "mine-1.dist-info/entry_points.txt", "[tedasr.modules]\nGelu = mine:Gelu\nSmoothed = mine:Smoothed\n"
    )
    subprocess.run(program, check=True)
    assert (tmp_path / "heard/talk.txt").read_text().split() == names["own"].text.split()

    exec(examples[-1].replace("nn.GELU()", "nn.SiLU()"), names)
    assert [cached(names["results"])[name] for name in ("sat", "hybrid")] == [True, False]


@pytest.mark.parametrize(
    "member",
    [
        "@torch.no_grad()\n def f(self): return N",
        "@property\n def f(self): return N",
        "f = {'a': N}",
        "def f(self, *, a=N): pass",
    ],
)
def test_the_cache_follows_a_registered_classes_code(member):
    keys = []
    for number in "121":
        exec(
            f"import tedasr, torch\n@tedasr.register\nclass Mine:\n {member.replace('N', number)}",
            {"__name__": "__main__"},
        )
        keys.append(Extension("Mine").key)
    assert keys[0] == keys[2] != keys[1]


def test_faults_are_input_errors_and_no_input_is_overwritten(mlan, tmp_path):
    with pytest.raises(tedasr.InputError, match=r"Did you mean model\.gmm\.states"):
        tedasr.train("model.gmm.state=5")
    with pytest.raises(tedasr.InputError, match="does not exist"):
        tedasr.load(tmp_path / "nothing")
    recogniser = tedasr.load(mlan[0] / "system")
    with pytest.raises(tedasr.InputError, match="is not one recording"):
        recogniser.transcribe(tmp_path)
    text = put(tmp_path / f"{TALK.stem}.txt", "The Cat.")
    with pytest.raises(tedasr.InputError, match="is an input"):
        tedasr.write(recogniser.align(TALK, text), tmp_path)
