"""What the layouts that give segments have in common."""

import re
from pathlib import Path

from tedasr.corpus.types import GENDERS, Gender, Recording, Utterance
from tedasr.errors import InputError


def stretch_of(recording: Recording, start: float, end: float, listing: Path, line: int) -> Utterance:
    """It may end at -1, or after its audio."""
    if not 0 <= start < end and not (end == -1 and start >= 0):
        raise InputError.at(listing, line, f"a segment cannot run from {start} to {end} s. Mend its times.")
    if start >= recording.seconds:
        problem = f"the segment starts at {start} s, but {recording.path} ends at {recording.seconds:.2f} s."
        raise InputError.at(listing, line, f"{problem} Check that the audio is whole.")
    return Utterance(recording, start, recording.seconds if end == -1 else min(end, recording.seconds), "")


def gender_in(labels: str) -> Gender | None:
    """From labels such as `f`, `<o,f0,female>` or `<F0_M>`."""
    parts = re.split(r"[<,_>]", labels.lower())
    return next((gender for gender in GENDERS if gender in parts or gender[0] in parts), None)
