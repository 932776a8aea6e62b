import json
from pathlib import Path

from tedasr.corpus.types import Recording
from tedasr.transcripts.cues import cut_into_cues
from tedasr.transcripts.transcript import Segment, TimedWord, Transcript, without_overlaps
from tedasr.transcripts.writers import transcript_files, write_files


def test_each_format(tmp_path):
    words = [
        TimedWord("café", 1.0, 1.5, 0.9),
        TimedWord("it's", 1.5, 1.75, 0.25),
        TimedWord("late", 3661.0, 3661.25, 1),
    ]
    recording = Recording(Path("in/day 1/v1.2 final.wav"), "day 1/v1.2 final", 4000.0, 1)
    segments = [Segment(0, 0.5, [], 0, "ann"), Segment(0.5, 4000, words, 0, "bob")]
    write_files(transcript_files(Transcript(recording, segments)), recording.name, tmp_path)
    files = {path.suffix: path.read_text(encoding="utf-8") for path in (tmp_path / "day 1").glob("v1.2 final.*")}
    assert files[".txt"] == "café it's late\n"
    assert files[".ctm"].splitlines()[1] == "v1.2_final 1 1.50 0.25 it's 0.250"
    assert files[".srt"] == "1\n00:00:01,000 --> 00:00:01,800\ncafé it's\n\n2\n01:01:01,000 --> 01:01:01,800\nlate\n\n"
    assert files[".vtt"].startswith("WEBVTT\n\n1\n00:00:01.000 --> 00:00:01.800\ncafé it's\n")
    assert files[".rttm"].splitlines()[1] == "SPEAKER v1.2_final 1 0.500 3999.500 <NA> <NA> bob <NA> <NA>"
    assert json.loads(files[".json"])["segments"][1]["words"][0] == {
        "word": "café",
        "start": 1.0,
        "end": 1.5,
        "confidence": 0.9,
    }


def test_cues_fit_on_a_line_end_at_pauses_and_leave_no_word_alone():
    words = (
        "so we took the samples back to the lab we measured each of them twice and nothing had changed at all".split()
    )
    starts = [0.3 * number + 0.2 * (number > 8) + (number > 18) for number in range(len(words))]
    cues = cut_into_cues([(f"{word} ", start, start + 0.3) for word, start in zip(words, starts)])
    assert [text for text, _, _ in cues] == [
        "so we took the samples back to the lab",
        "we measured each of them twice",
        "and nothing had changed",
        "at all",
    ]


def test_words_that_overlap_meet_in_the_middle_and_keep_their_order():
    words = [TimedWord("a", 0, 2, 1), TimedWord("b", 1, 3, 1), TimedWord("c", 0.5, 1, 1), TimedWord("d", 5, 6, 1)]
    assert [word[1:3] for word in without_overlaps(words)] == [(0, 1.5), (1.5, 1.75), (1.75, 1.75), (5, 6)]
