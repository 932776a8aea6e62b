"""Public corpora, fetched once."""

import shutil
import tarfile
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlparse

from filelock import FileLock

from tedasr.errors import InputError


def download(url: str, folder: Path) -> Path:
    """The local copy of a file, or the folder that a `.tar.gz` unpacks to. A broken download is resumed."""
    from lhotse.utils import resumable_download  # slow to import, and seldom needed

    name = Path(urlparse(url).path).name
    home = folder / f"{zlib.crc32(url.encode()):08x}"
    home.mkdir(parents=True, exist_ok=True)
    done, partial = home / name.removesuffix(".tar.gz"), home / f"{name}.partial"
    with FileLock(home / "lock"):
        if not done.exists():
            try:
                resumable_download(url, partial)
            except (OSError, HTTPException) as error:
                remedy = "Try again, or fetch it yourself and give its path."
                raise InputError(f"{url} cannot be downloaded ({error}). {remedy}") from None
            if name.endswith(".tar.gz"):
                _unpack(partial, done, url)
            else:
                partial.rename(done)
    return done


def _unpack(archive: Path, folder: Path, url: str) -> None:
    unpacking = folder.with_name("unpacking")
    shutil.rmtree(unpacking, ignore_errors=True)
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(unpacking, filter="data")
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{url} did not arrive whole ({error}). Try again, or first delete {archive}.") from None
    unpacking.rename(folder)
    archive.unlink()
