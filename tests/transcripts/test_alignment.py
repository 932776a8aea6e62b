from pathlib import Path

from tedasr.corpus.types import Recording
from tedasr.text.subtitles import Cue, Subtitles
from tedasr.transcripts.alignment import Alignment, SpokenWord, TimedToken


def test_cues_that_were_not_found_move_with_their_neighbours_and_share_what_room_there_is():
    cues = [Cue(text, 10 + 2 * number, 12 + 2 * number) for number, text in enumerate("abcdef")]
    said = {1: (4, 6), 4: (8, 10)}
    tokens = [
        TimedToken(c.text, n, [SpokenWord(c.text, *said[n], [])] if n in said else [], True) for n, c in enumerate(cues)
    ]
    alignment = Alignment(Recording(Path("a.wav"), "a", 11, 1), Subtitles(cues), tokens)
    assert [cue[1:] for cue in alignment.cues] == [(2, 4), (4, 6), (6, 7), (7, 8), (8, 10), (10, 11)]
