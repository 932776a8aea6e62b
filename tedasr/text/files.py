"""Text files as users save them: compressed or not, in UTF-8, UTF-16 or Windows-1252."""

import re
import uuid
import zlib
from collections.abc import Iterator
from lzma import LZMAError
from pathlib import Path

from charset_normalizer import from_bytes
from xopen import xopen

from tedasr.errors import InputError
from tedasr.limits import LINE_CHARACTERS

BLOCK = 1 << 23  # characters; the first block decides the encoding
_COMMENT = re.compile(r"\s*(;|#+(\s|$))")


def read_lines(path: Path) -> list[str]:
    return "".join(read_blocks(path)).removesuffix("\n").split("\n")


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """Without blank lines and comments."""
    numbered = enumerate(read_lines(path), 1)
    return [(number, line) for number, line in numbered if line.strip() and not _COMMENT.match(line)]


def read_blocks(path: Path) -> Iterator[str]:
    """A text of any size, as runs of whole lines."""
    try:
        with xopen(path, "rt", encoding=_encoding(path), threads=0) as file:
            while block := file.read(BLOCK):
                if len(rest := file.readline(LINE_CHARACTERS)) == LINE_CHARACTERS:
                    raise InputError(f"{path} has a line of over {LINE_CHARACTERS:,} characters. Break it into lines.")
                yield block + rest
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, LZMAError, zlib.error) as error:
        raise InputError(f"{path} cannot be read ({error}). Give a whole text file, plain or compressed.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.") from None


def write_whole(path: Path, text: str) -> None:
    """A kill or a full disk leaves the old file, and never half of the new."""
    new = path.with_name(f".{uuid.uuid4().hex}.new")
    try:
        new.write_text(text, encoding="utf-8", errors="replace")
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)


def _encoding(path: Path) -> str:
    with xopen(path, "rb", threads=0) as file:
        start = file.read(BLOCK)
    whole_lines = start if len(start) < BLOCK else start.rpartition(b"\n")[0]
    found = from_bytes(whole_lines, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, language_threshold=1)
    is_utf_8 = any("utf_8" in each.could_be_from_charset for each in found)  # however odd its words look
    return "utf_8_sig" if is_utf_8 or not found else found[0].encoding
