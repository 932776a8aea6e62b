import json

import pytest

from tedasr.cli.main import run
from tests.cli.runs import SMALL


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def train(cache, tmp_path_factory):
    def train(*settings, results="results.json"):
        out = tmp_path_factory.mktemp("out")
        run("train", [*SMALL, f"cache={cache}", f"out={out}", *settings])
        return out, json.loads((out / results).read_text())

    return train


@pytest.fixture(scope="session")
def mlan(train):
    return train("model=hybrid_mlan")
