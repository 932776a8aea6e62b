import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A small hybrid MLAN system of the demo corpus, as version 0.1.0 saved it. Never make it again."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "system"
