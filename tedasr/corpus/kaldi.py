"""Kaldi's data directories: `wav.scp`, and where they exist `text`, `segments`, `utt2spk` and `spk2gender`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tedasr.corpus.commands import REFUSAL, converted_file
from tedasr.corpus.folder import AudioIndex
from tedasr.corpus.segments import gender_in, stretch_of
from tedasr.corpus.types import Utterance
from tedasr.errors import InputError
from tedasr.text.files import numbered_lines
from tedasr.text.normalisation import spoken_words
from tedasr.text.stm import IGNORED

RECORDINGS = "wav.scp"


class _Entry(NamedTuple):
    value: str
    line: int


def read_data_directory(folder: Path, audio: AudioIndex) -> Iterator[Utterance]:
    """With neither segments nor text, its recordings are only listed."""
    scp = folder / RECORDINGS
    texts, segments, speakers, genders = (
        _table(folder / name) for name in ("text", "segments", "utt2spk", "spk2gender")
    )
    sources = {name: _source(scp, entry, audio) for name, entry in _table(scp).items()}
    if not texts and not segments:
        audio.files += [path for path, _ in sources.values() if path]
        return
    stretches = segments or {name: _Entry(f"{name} 0 -1", 0) for name in sources}
    for name in texts.keys() - stretches.keys():
        raise InputError.at(folder / "text", texts[name].line, f"'{name}' has no audio. List it, or remove the line.")
    for name, (value, line) in stretches.items():
        source, start, end = _stretch(folder / "segments", line, value)
        if source not in sources:
            raise InputError.at(folder / "segments", line, f"'{source}' is not in {RECORDINGS}. List it there.")
        if not (recording := audio.described(sources[source][0])) or IGNORED in texts.get(name, ("",))[0].lower():
            continue
        speaker = speakers[name].value if name in speakers and speakers[name].value != name else source
        yield replace(
            stretch_of(recording, start, end, folder / "segments", line),
            speaker=f"{folder} {speaker}",
            words=tuple(spoken_words(texts[name].value)) if name in texts else None,
            written=texts[name].value if name in texts else "",
            channel=sources[source][1] if recording.channels > 1 else None,
            talk=speaker,
            gender=gender_in(genders[speaker].value) if speaker in genders else None,
        )


def _table(path: Path) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    for number, line in numbered_lines(path) if path.is_file() else []:
        if (fields := line.split(maxsplit=1)) and not fields[0].startswith("#"):
            entry = _Entry("".join(fields[1:]).strip(), number)
            if entries.setdefault(fields[0], entry).value != entry.value:
                raise InputError.at(path, number, f"'{fields[0]}' is listed twice. Remove one of its lines.")
    return entries


def _source(scp: Path, entry: _Entry, audio: AudioIndex) -> tuple[Path | None, int | None]:
    if not (source := converted_file(entry.value) if entry.value.endswith("|") else (entry.value, None)):
        raise InputError.at(scp, entry.line, REFUSAL)
    return audio.locate(source[0], scp, entry.line), source[1]


def _stretch(path: Path, line: int, value: str) -> tuple[str, float, float]:
    try:
        recording, start, end = value.split()
        return recording, float(start), float(end)
    except ValueError:
        raise InputError.at(
            path, line, "this is no segment. Write 'utterance recording start end', in seconds."
        ) from None
