"""An alignment as text, CTM, subtitles, JSON and a TextGrid."""

import json
from typing import Any

from praatio.utilities import textgrid_io

from tedasr.transcripts.alignment import Alignment, TimedToken
from tedasr.transcripts.cues import Timed, as_subtitles
from tedasr.transcripts.writers import ctm_line

SUFFIXES = (".txt", ".ctm", ".srt", ".vtt", ".json", ".TextGrid")


def alignment_files(alignment: Alignment) -> dict[str, str]:
    """By suffix. Subtitles also come back as the file that they were, with only its times changed."""
    recording, subtitles = alignment.recording, alignment.subtitles
    lines = (ctm_line(recording, t.channel, t.start, t.end, "".join(t.text.split())) for t in alignment.found)
    files = {
        ".txt": "".join(" ".join(cue.text.split()) + "\n" for cue in subtitles.cues if cue.text),
        ".ctm": "".join(f"{line}\n" for line in lines),
        **{suffix: as_subtitles(alignment.cues, suffix) for suffix in (".srt", ".vtt")},
        ".json": _as_json(alignment),
        ".TextGrid": _as_textgrid(alignment),
    }
    if subtitles.retimed:
        files[subtitles.suffix] = subtitles.retimed([(start, end) for _, start, end in alignment.cues])
    return files


def _as_json(alignment: Alignment) -> str:
    whole = {
        "recording": alignment.recording.name,
        "seconds": round(alignment.recording.seconds, 3),
        "cues": [{"text": text, "start": round(start, 3), "end": round(end, 3)} for text, start, end in alignment.cues],
        "tokens": list(map(_described, alignment.tokens)),
    }
    return json.dumps(whole, ensure_ascii=False) + "\n"


def _described(token: TimedToken) -> dict[str, Any]:
    start, end = (token.start, token.end) if token.words else (None, None)
    words = [
        word._asdict() | {"phones": [dict(zip(("phone", "start", "end"), phone, strict=True)) for phone in word.phones]}
        for word in token.words
    ]
    return {
        "text": token.text.strip(),
        "cue": token.cue,
        "found": bool(words),
        "start": start,
        "end": end,
        "words": words,
    }


def _as_textgrid(alignment: Alignment) -> str:
    words = [word for token in alignment.found for word in token.words]
    tiers = {
        "tokens": [(token.text.strip(), token.start, token.end) for token in alignment.found],
        "words": [word[:3] for word in words],
        "phones": [phone for word in words for phone in word.phones],
    }
    span = {"xmin": 0, "xmax": max([alignment.recording.seconds, *(word.end for word in words)])}
    listed = [{"class": "IntervalTier", "name": name, **span, "entries": _apart(each)} for name, each in tiers.items()]
    return str(textgrid_io.getTextgridAsStr({**span, "tiers": listed}, "long_textgrid", includeBlankSpaces=True))


def _apart(intervals: list[Timed]) -> list[tuple[float, float, str]]:
    """A tier cannot hold two speakers at once."""
    entries = [(0.0, 0.0, "")]
    for text, start, end in sorted(intervals, key=lambda interval: interval[1]):
        if end > (start := max(start, entries[-1][1])):
            entries.append((start, end, text))
    return entries[1:]
