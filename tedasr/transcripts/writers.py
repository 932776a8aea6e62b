"""A transcript as plain text, CTM, subtitles and JSON."""

import json
from collections.abc import Callable
from pathlib import Path

import pysubs2

from tedasr.transcripts.transcript import Transcript


def as_text(transcript: Transcript) -> str:
    return "".join(f"{segment.text}\n" for segment in transcript.segments if segment.words)


def as_ctm(transcript: Transcript) -> str:
    name = "_".join(transcript.recording.path.stem.split())  # CTM's fields are separated by spaces
    words = [(segment.channel, word) for segment in transcript.segments for word in segment.words]
    return "".join(
        f"{name} {1 + channel} {word.start:.2f} {word.end - word.start:.2f} {word.word} {word.confidence:.3f}\n"
        for channel, word in sorted(words, key=lambda pair: (pair[0], pair[1].start))
    )


def as_json(transcript: Transcript) -> str:
    segments = [
        {
            "start": round(segment.start, 3),
            "end": round(segment.end, 3),
            "text": segment.text,
            "words": [word._asdict() for word in segment.words],
        }
        for segment in transcript.segments
    ]
    whole = {"recording": transcript.recording.name, "seconds": round(transcript.recording.seconds, 3)}
    return json.dumps({**whole, "segments": segments}, ensure_ascii=False, indent=1) + "\n"


def _as_subtitles(kind: str) -> Callable[[Transcript], str]:
    def render(transcript: Transcript) -> str:
        subtitles = pysubs2.SSAFile()
        for segment in transcript.segments:
            subtitles.extend(
                pysubs2.SSAEvent(round(1000 * c.start), round(1000 * c.end), c.text) for c in segment.cues()
            )
        subtitles.sort()
        return subtitles.to_string(kind)

    return render


FORMATS = {
    ".txt": as_text,
    ".ctm": as_ctm,
    ".srt": _as_subtitles("srt"),
    ".vtt": _as_subtitles("vtt"),
    ".json": as_json,
}


def output_paths(name: str, folder: Path) -> list[Path]:
    return [folder / f"{name}{suffix}" for suffix in FORMATS]


def write_transcript(transcript: Transcript, folder: Path) -> None:
    for path, render in zip(output_paths(transcript.recording.name, folder), FORMATS.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(render(transcript), encoding="utf-8", errors="replace")
