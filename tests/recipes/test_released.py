import json

from tests.cli.runs import DEMO, decode


def test_a_system_of_an_earlier_format_still_decodes_as_it_did(released, tmp_path):
    decode(released, DEMO / "test", tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["wer"] < 5
