"""A transcript as plain text, CTM, subtitles, JSON and RTTM."""

import json
from pathlib import Path

from tedasr.corpus.types import Recording
from tedasr.text.files import write_whole
from tedasr.transcripts.cues import as_subtitles, cut_into_cues, lingering
from tedasr.transcripts.transcript import Transcript

SUFFIXES = (".txt", ".ctm", ".srt", ".vtt", ".json", ".rttm")


def transcript_files(transcript: Transcript) -> dict[str, str]:
    """By suffix."""
    cues = [
        cue
        for segment in transcript.segments
        for cue in cut_into_cues([(f"{word.word} ", word.start, word.end) for word in segment.words])
    ]
    cues = lingering(sorted(cues, key=lambda cue: cue[1]), transcript.recording.seconds)
    return {
        ".txt": "".join(f"{segment.text}\n" for segment in transcript.segments if segment.words),
        ".ctm": _as_ctm(transcript),
        **{suffix: as_subtitles(cues, suffix) for suffix in (".srt", ".vtt")},
        ".json": _as_json(transcript),
        ".rttm": _as_rttm(transcript),
    }


def write_files(files: dict[str, str], name: str, folder: Path) -> None:
    for suffix, text in files.items():
        path = folder / f"{name}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)


def ctm_line(recording: Recording, channel: int, start: float, end: float, word: str) -> str:
    return f"{recording.field} {1 + channel} {start:.2f} {end - start:.2f} {word}"


def _as_ctm(transcript: Transcript) -> str:
    words = [(segment.channel, word) for segment in transcript.segments for word in segment.words]
    return "".join(
        f"{ctm_line(transcript.recording, channel, word.start, word.end, word.word)} {word.confidence:.3f}\n"
        for channel, word in sorted(words, key=lambda pair: (pair[0], pair[1].start))
    )


def _as_json(transcript: Transcript) -> str:
    segments = [
        {
            "start": round(segment.start, 3),
            "end": round(segment.end, 3),
            "speaker": segment.speaker,
            "gender": segment.gender,
            "text": segment.text,
            "words": [word._asdict() for word in segment.words],
        }
        for segment in transcript.segments
    ]
    whole = {"recording": transcript.recording.name, "seconds": round(transcript.recording.seconds, 3)}
    return json.dumps({**whole, "segments": segments}, ensure_ascii=False, indent=1) + "\n"


def _as_rttm(transcript: Transcript) -> str:
    return "".join(
        f"SPEAKER {transcript.recording.field} {1 + each.channel} {each.start:.3f} {each.end - each.start:.3f}"
        f" <NA> <NA> {each.speaker} <NA> <NA>\n"
        for each in transcript.segments
    )
