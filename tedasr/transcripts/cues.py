"""Cues that can be read: cutting timed words into them, and writing them as subtitles."""

import html
import math
from collections.abc import Iterator, Sequence

from tedasr.text.subtitles import stamp

CHARACTERS, SECONDS, PAUSE = 42, 6.0, 0.6  # the most in a cue
LEAST_SECONDS = 0.8  # for which one is shown, if the next leaves room
# A cue had best not end on a word that leans on the next, and had best end before one that opens a clause.
LEANING = set("a an the of to in on at by for with from my your his our their its and or but very i".split())
OPENING = set("and but or because which who when while if so where although that".split())

Timed = tuple[str, float, float]  # text, start and end


def cut_into_cues(words: Sequence[Timed]) -> Iterator[Timed]:
    """Each word carries the space after it. The cues are of like length, and end at the best places on the whole."""
    best = [(0.0, 0)]
    for end in range(1, len(words) + 1):
        choices, length = list[tuple[float, int]](), -1
        for start in range(end - 1, -1, -1):
            length += len(words[start][0])
            too_long = length > CHARACTERS or words[end - 1][2] - words[start][1] > SECONDS
            if choices and (too_long or words[start + 1][1] - words[start][2] >= PAUSE):
                break
            choices.append((best[start][0] + 1 + 3 * (1 - length / CHARACTERS) ** 2, start))
        cost, start = min(choices)
        best.append((cost - (_fitness(words[end - 1], words[end]) if end < len(words) else 0), start))
    cues, end = [], len(words)
    while end:
        start = best[end][1]
        cues.append(("".join(text for text, _, _ in words[start:end]).strip(), words[start][1], words[end - 1][2]))
        end = start
    return reversed(cues)


def _fitness(word: Timed, following: Timed) -> float:
    """Of the place between two words, as the end of a cue."""
    text = word[0].strip().rstrip("\"'”’)").lower()
    stop = 2 * text.endswith((".", "?", "!")) + text.endswith((",", ";", ":", "—"))
    return min(4 * (following[1] - word[2]), 1.5) + stop + 0.4 * (following[0].strip() in OPENING) - (text in LEANING)


def lingering(cues: Sequence[Timed], last: float = math.inf) -> list[Timed]:
    """A short cue stays a little longer."""
    limits = [*(start for _, start, _ in cues[1:]), last]
    return [
        (text, start, max(end, min(start + LEAST_SECONDS, limit))) for (text, start, end), limit in zip(cues, limits)
    ]


def as_subtitles(cues: Sequence[Timed], suffix: str) -> str:
    """SRT or WebVTT."""
    shown = (cue if suffix == ".srt" else (html.escape(cue[0], False), *cue[1:]) for cue in cues if cue[0])
    blocks = (
        f"{number}\n{stamp(start, suffix)} --> {stamp(end, suffix)}\n{text}\n\n"
        for number, (text, start, end) in enumerate(shown, 1)
    )
    return "WEBVTT\n\n" * (suffix == ".vtt") + "".join(blocks)
