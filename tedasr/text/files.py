"""Text files as users save them: compressed or not, in UTF-8, UTF-16 or Windows-1252."""

import zlib
from lzma import LZMAError
from pathlib import Path

from charset_normalizer import from_bytes
from xopen import xopen

from tedasr.errors import InputError


def read_lines(path: Path) -> list[str]:
    try:
        with xopen(path, "rb", threads=0) as file:
            data = file.read()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, LZMAError, zlib.error) as error:
        raise InputError(f"{path} cannot be read ({error}). Give a whole text file, plain or compressed.") from None
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, language_threshold=1).best()
    if text is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
