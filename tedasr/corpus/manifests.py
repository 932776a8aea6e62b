"""lhotse's manifests: cuts, or supervisions with their recordings. lhotse's own reader would run their commands."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tedasr.corpus.commands import REFUSAL, converted_file
from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.segments import gender_in, stretch_of
from tedasr.corpus.types import Utterance
from tedasr.errors import InputError
from tedasr.text.files import read_blocks, read_lines
from tedasr.text.normalisation import spoken_words
from tedasr.text.stm import IGNORED

_NAME = re.compile(r"(?<![a-z])(cuts|supervisions|recordings)(?![a-z])(?=.*\.jsonl?(?:\.gz)?$)")
_KEYS = re.compile(r'"(?:recording_id|sampling_rate|supervisions)"\s*:')
Item = dict[str, Any]


def manifest_kind(path: Path) -> str | None:
    """Other programs' JSON may have such a name too."""
    match = _NAME.search(path.name)
    return match[1] if match and _KEYS.search(next(read_blocks(path), "")) else None


def read_manifest(path: Path, audio: AudioIndex) -> Iterator[Utterance]:
    """Recordings are read with their supervisions, and are only listed where they have none."""
    kind = manifest_kind(path)
    recordings, supervisions = (
        path.with_name(_NAME.sub(name, path.name, 1)) for name in ("recordings", "supervisions")
    )
    if kind == "cuts":
        for line, cut in _items(path):
            with _understood(path, line):
                # One that starts before its cut belongs to the window before.
                for supervision in (each for each in cut["supervisions"] if each["start"] >= 0):
                    yield from _utterance(supervision, cut["start"], cut["recording"], path, line, audio)
    elif kind == "recordings" and not supervisions.exists():
        for line, recording in _items(path):
            with _understood(path, line):
                audio.files += filter(None, (_file(source, path, line, audio) for source in recording["sources"]))
    else:
        known = {recording.get("id"): recording for _, recording in _items(recordings)}
        for line, supervision in _items(supervisions):
            with _understood(supervisions, line):
                yield from _utterance(supervision, 0, known[supervision["recording_id"]], supervisions, line, audio)


def _utterance(
    supervision: Item, offset: float, recording: Item, path: Path, line: int, audio: AudioIndex
) -> Iterator[Utterance]:
    if any(each["name"] not in ("Resample", "Volume") for each in recording.get("transforms") or []):
        raise InputError.at(path, line, "this recording is perturbed. Give the manifests from before augmentation.")
    listed = supervision.get("channel", 0)
    channels = listed if isinstance(listed, list) else [listed]
    source = [source for source in recording["sources"] if channels[0] in source["channels"]][0]  # noqa: RUF015
    text, start = supervision.get("text"), offset + supervision["start"]
    if (found := audio.described(_file(source, path, line, audio))) and IGNORED not in (text or "").lower():
        speaker = "_".join(str(supervision.get("speaker") or recording["id"]).split())
        yield replace(
            stretch_of(found, round(start, 4), round(start + supervision["duration"], 4), path, line),
            speaker=f"{path.parent} {speaker}",
            words=None if text is None else tuple(spoken_words(text)),
            written=text or "",
            channel=source["channels"].index(channels[0]) if len(channels) == 1 < len(source["channels"]) else None,
            talk=speaker,
            gender=gender_in(supervision.get("gender") or ""),
        )


def _file(source: Item, path: Path, line: int, audio: AudioIndex) -> Path | None:
    if source["type"] == "file" and not source["source"].startswith("pipe:"):
        return audio.locate(source["source"], path, line)
    if source["type"] not in ("file", "command"):
        raise InputError.at(path, line, f"a source of type {source['type']} is not read. Give the audio file's path.")
    if not (converted := converted_file(source["source"].removeprefix("pipe:"))) or converted[1]:
        raise InputError.at(path, line, REFUSAL)
    return audio.locate(converted[0], path, line)


def _items(path: Path) -> list[tuple[int, Item]]:
    lines, items = read_lines(path), []
    for number, line in enumerate(lines if ".jsonl" in path.suffixes else ["".join(lines)], 1):
        with _understood(path, number):
            found = json.loads(line) if line.strip() else []
            items += [(number, dict(item)) for item in (found if isinstance(found, list) else [found])]
    return items


@contextmanager
def _understood(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError.at(path, line, f"this is no plain cut, supervision or recording ({problem}).") from None
