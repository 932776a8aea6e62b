import functools
import shutil
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tedasr.corpus.downloads import download
from tedasr.errors import InputError


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site/set").mkdir(parents=True)
    (tmp_path / "site/set/a.txt").write_text("words")
    shutil.make_archive(tmp_path / "site/set", "gztar", tmp_path / "site", "set")
    (tmp_path / "site/broken.tar.gz").write_bytes((tmp_path / "site/set.tar.gz").read_bytes()[:60])
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_archive_is_fetched_and_unpacked_once(site, tmp_path):
    folder = download(f"{site}/set.tar.gz", tmp_path / "cache")
    (tmp_path / "site/set.tar.gz").unlink()
    assert download(f"{site}/set.tar.gz", tmp_path / "cache") == folder
    assert (
        (folder / "set/a.txt").read_text() == download(f"{site}/set/a.txt", tmp_path / "cache").read_text() == "words"
    )


@pytest.mark.parametrize(
    ("name", "message"), [("gone.tar.gz", "cannot be downloaded"), ("broken.tar.gz", "arrive whole")]
)
def test_a_failed_download_is_named_and_never_taken_for_done(site, tmp_path, name, message):
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            download(f"{site}/{name}", tmp_path / "cache")
