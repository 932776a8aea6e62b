import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from tedasr.cli.arguments import quote_paths


def parsed(*arguments):
    return OverridesParser.create().parse_override(quote_paths(list(arguments))[-1])


@given(st.text("aé 1_,.()[]{}$=&'\"/*#:", min_size=1).map("x{}.wav".format))
def test_any_path_reaches_the_config_as_it_was_typed(path):
    assert OmegaConf.create({"audio": parsed(f"audio={path}").value()}).audio == path


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("[a b, 2024_01]", ["a b", "2024_01"]),
        ("['a, b',c]", ["a, b", "c"]),
        ("'a b'", "a b"),
        ("a,b", "a,b"),
        ("null", None),
    ],
)
def test_lists_and_quotes(value, expected):
    assert parsed(f"data.train={value}").value() == expected


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    assert parsed("out=~/run 1").value() == "/home/someone/run 1"


def test_a_sweep_parts_paths_at_commas_unless_the_whole_is_a_file(tmp_path):
    (tmp_path / "a,b").touch()
    assert list(parsed("-m", "data.train=a (1),[b,c]").sweep_string_iterator()) == ["'a (1)'", "['b','c']"]
    assert parsed("-m", f"lm.arpa={tmp_path}/a,b").value() == f"{tmp_path}/a,b"
