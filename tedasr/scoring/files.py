"""References and hypotheses: STM, CTM, LibriSpeech's listings, sclite's TRN and plain text, or folders of them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tedasr.errors import InputError
from tedasr.text.files import numbered_lines, read_lines
from tedasr.text.folders import walk
from tedasr.text.stm import CHANNELS, read_stm_lines
from tedasr.text.words import fold

REFERENCE_KINDS = ((".stm", ".trans.txt"), ".trn", ".txt", ".ctm")  # in a folder, the first that it has
HYPOTHESIS_KINDS = (".ctm", ".trn", ".txt", ".stm")
_UTTERANCE_NAME = re.compile(r"\d[-_]\w|[a-zA-Z][-_]?\d|^0\d")
_TRN = re.compile(r"(.*)\((\S+)\)\s*")


@dataclass
class Piece:
    """A segment, a word or a line."""

    talk: str
    text: str
    start: float = math.nan
    end: float = math.nan
    ignored: bool = False
    confidence: float | None = None
    has_syntax: bool = False  # sclite's, for optional words and alternatives


@dataclass
class Source:
    """The pieces of each channel of each recording or utterance."""

    path: Path
    pieces: dict[tuple[str, int], list[Piece]] = field(default_factory=lambda: defaultdict(list))
    namesakes: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # the recordings in each file


def read_source(path: Path, kinds: tuple[str | tuple[str, ...], ...]) -> Source:
    files = [path]
    if path.is_dir():
        visible = sorted(walk(path))
        files = next((some for kind in kinds if (some := [f for f in visible if f.name.lower().endswith(kind)])), [])
        if not files:
            raise InputError(f"{path} holds no STM, CTM, TRN or text file. Check the path.")
    source, owners = Source(path), dict[tuple[str, int], Path]()
    for file in files:
        for name, channel, piece in _pieces(file):
            key = (_key(name), CHANNELS.get(channel.lower(), 0))
            if owners.setdefault(key, file) != file:
                raise InputError(f"{name} is in both {owners[key]} and {file}. Score their folders apart.")
            source.pieces[key].append(piece)
            source.namesakes[_key(file.stem)].add(key[0])
    return source


def _key(name: str) -> str:
    return "_".join(fold(name).split())


def _pieces(path: Path) -> Iterator[tuple[str, str, Piece]]:
    suffix = path.suffix.lower()
    if suffix == ".stm":
        for line in read_stm_lines(path):
            yield (
                line.name,
                line.channel,
                Piece(line.name, line.text, line.start, line.end, line.ignored, has_syntax=True),
            )
    elif suffix == ".ctm":
        yield from _ctm(path)
    elif suffix == ".trn":
        for number, text in numbered_lines(path):
            if not (match := _TRN.fullmatch(text)):
                raise InputError.at(path, number, "this is not TRN. End each line with its name, as in '(talk-001)'.")
            yield match[2], "", Piece(_talk_of(match[2]), match[1], has_syntax=True)
    elif suffix in (".srt", ".vtt", ".json", ".ass"):
        raise InputError(f"{path} is not text, STM, CTM or TRN. Give its words in one of those.")
    else:
        lines = [line for line in read_lines(path) if line.strip()]
        names = [line.split()[0] for line in lines]
        named = len(set(names)) == len(names) > 1 and all(map(_UTTERANCE_NAME.search, names))
        if named or path.name.lower().endswith(".trans.txt"):
            for name, text in zip(names, lines, strict=True):
                yield name, "", Piece(_talk_of(name), text.strip().removeprefix(name))
        else:
            yield from ((path.stem, "", Piece(path.stem, text)) for text in lines or [""])


def _talk_of(utterance: str) -> str:
    return re.sub(r"[-_]\d+$", "", utterance)


def _ctm(path: Path) -> Iterator[tuple[str, str, Piece]]:
    words = []
    for number, line in numbered_lines(path):
        try:
            name, channel, start, duration, word, *rest = line.split()
            confidence = float(rest[0]) if rest and rest[0].lower() not in ("na", "<na>") else None
            if not (float(start) >= 0 and float(duration) >= 0):
                raise ValueError
            words.append(
                (name, channel, Piece(name, word, float(start), float(start) + float(duration), False, confidence))
            )
        except ValueError:
            form = "recording channel start duration word"
            raise InputError.at(path, number, f"this is not CTM. Write '{form}', with times in seconds.") from None
    return iter(sorted(words, key=lambda each: each[2].start))
