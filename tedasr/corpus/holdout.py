"""Dev and test sets for a corpus that comes without them."""

import zlib

from tedasr.corpus.types import Utterance, by_speaker, hours
from tedasr.errors import InputError

SHARE = 0.1
MOST_HOURS = 2.0


def hold_out(utterances: list[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """The rest, and whole talks that make up about a tenth. The choice depends on their names alone."""
    talks = by_speaker(utterances)
    if len(talks) < 2:
        raise InputError("There are too few talks to hold any out. Give three or more, or data.dev and data.test.")
    talks.sort(key=lambda talk: zlib.crc32(talk[0].recording.name.encode(errors="replace")))
    wanted = min(SHARE * hours(utterances), MOST_HOURS)
    held, taken = list[Utterance](), 0.0
    for talk in talks:
        if taken + hours(talk) / 2 <= wanted:
            held, taken = held + talk, taken + hours(talk)
    for talk in sorted(talks, key=hours)[:-1]:
        if taken < wanted / 4 and talk[0] not in held:
            held, taken = held + talk, taken + hours(talk)
    speakers = {utterance.speaker for utterance in held}
    return [utterance for utterance in utterances if utterance.speaker not in speakers], held
