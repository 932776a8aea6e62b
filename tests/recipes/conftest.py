import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session", params=[1, 2, 3, 4])
def released(request, tmp_path_factory):
    """A small hybrid MLAN system of the demo corpus, as the release of each format saved it. Never make one again.

    Their lexicons are cut to the demo's words.
    """
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name(f"format_{request.param}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "system"
