import json
from pathlib import Path

from tedasr.corpus.types import Recording
from tedasr.transcripts.transcript import Segment, TimedWord, Transcript, without_overlaps
from tedasr.transcripts.writers import write_transcript


def test_each_format(tmp_path):
    words = [
        TimedWord("café", 1.0, 1.5, 0.9),
        TimedWord("it's", 1.5, 1.75, 0.25),
        TimedWord("late", 3661.0, 3661.25, 1),
    ]
    recording = Recording(Path("in/day 1/v1.2 final.wav"), "day 1/v1.2 final", 4000.0, 1)
    write_transcript(Transcript(recording, [Segment(0, 0.5, []), Segment(0.5, 4000, words)]), tmp_path)
    files = {path.suffix: path.read_text(encoding="utf-8") for path in (tmp_path / "day 1").glob("v1.2 final.*")}
    assert files[".txt"] == "café it's late\n"
    assert files[".ctm"].splitlines()[1] == "v1.2_final 1 1.50 0.25 it's 0.250"
    assert files[".srt"] == "1\n00:00:01,000 --> 00:00:01,750\ncafé it's\n\n2\n01:01:01,000 --> 01:01:01,250\nlate\n\n"
    assert files[".vtt"].startswith("WEBVTT\n\n1\n00:00:01.000 --> 00:00:01.750\ncafé it's\n")
    assert json.loads(files[".json"])["segments"][1]["words"][0] == {
        "word": "café",
        "start": 1.0,
        "end": 1.5,
        "confidence": 0.9,
    }


def test_cues_fit_on_a_line_and_lose_no_word():
    segment = Segment(0, 20, [TimedWord(f"word{number}", number / 4, (number + 1) / 4, 1) for number in range(60)])
    cues = list(segment.cues())
    assert max(len(cue.text) for cue in cues) == 41
    assert " ".join(cue.text for cue in cues) == segment.text


def test_words_that_overlap_meet_in_the_middle_and_keep_their_order():
    words = [TimedWord("a", 0, 2, 1), TimedWord("b", 1, 3, 1), TimedWord("c", 0.5, 1, 1), TimedWord("d", 5, 6, 1)]
    assert [word[1:3] for word in without_overlaps(words)] == [(0, 1.5), (1.5, 1.75), (1.75, 1.75), (5, 6)]
