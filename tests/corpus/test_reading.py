import numpy as np
import pytest
import soundfile

from tedasr.corpus.audio import describe, read_samples
from tedasr.corpus.holdout import hold_out
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Utterance
from tedasr.errors import InputError
from tests.corpus.files import put, tone


def test_librispeech_layout_with_any_extension(tmp_path):
    put(tmp_path / "7/1/7-1.trans.txt", "7-1-0 HELLO THERE\n\n7-1-1 IT'S ME\n")
    put(tmp_path / "7/2/7-2.trans.txt", "7-2-0 AGAIN\n")
    for name in ("7/1/7-1-0.flac", "7/1/7-1-1.WAV", "7/2/7-2-0.ogg", "spare.wav", "._spare.wav"):
        put(tmp_path / name, tone(0.5))
    put(tmp_path / "SPEAKERS.TXT", ";ID |SEX| SUBSET\n7  | F | dev | 8.0 | A | B\n")
    corpus = read_corpus(tmp_path)
    first, second, third = corpus.utterances
    assert (second.recording.name, second.words, second.end) == ("7/1/7-1-1", ("it's", "me"), 0.5)
    assert first.speaker == second.speaker != third.speaker
    assert (first.talk, first.gender) == ("7-1", "female")
    assert [recording.name for recording in corpus.unsegmented] == ["spare"]


def test_tedlium_layout_and_conventions(tmp_path):
    put(tmp_path / "data/Talk_2009.sph", tone(9))
    (tmp_path / "train").mkdir()
    (tmp_path / "train/sph").symlink_to(tmp_path / "data")
    put(
        tmp_path / "train/stm/Talk_2009.stm",
        """;; LABEL "o" "Overall"
Talk_2009 1 inter_segment_gap 0 1.5 <o,,unknown> ignore_time_segment_in_scoring
Talk_2009 1 S1 4 6 <NA> <unk> we 're { here / hear }
Talk_2009 1 S1 1.5 4 <F0_M> <sil> it 's the(2) {COUGH} end (Talk_2009-1.50-4.00-F0_M-S1)
Talk_2009 1 S2 6 99 <unk> thanks
""",
    )
    utterances = read_corpus(tmp_path / "train").utterances
    assert [(u.start, u.end, " ".join(u.words)) for u in utterances] == [
        (1.5, 4, "it's the <cough> end"),
        (4, 6, "<unk> we're here"),
        (6, 9, "<unk> thanks"),
    ]
    assert utterances[0].speaker == utterances[1].speaker != utterances[2].speaker
    assert [u.gender for u in utterances] == ["male", None, None]


def test_recordings_of_one_name_go_with_their_nearest_transcripts(tmp_path):
    for folder, seconds in (("a", 1), ("a/b", 2), ("c", 3)):
        put(tmp_path / folder / "my talk.wav", tone(seconds))
        put(tmp_path / folder / "my talk.stm", "my_talk 1 s 0 -1 words")
    assert {u.recording.name: u.end for u in read_corpus(tmp_path).utterances} == {
        "a/my talk": 1,
        "a/b/my talk": 2,
        "c/my talk": 3,
    }


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (16_000, 2), (22_051, 1), (44_100, 2), (96_000, 6)])
def test_any_rate_and_channel_count_gives_the_same_samples(tmp_path, rate, channels):
    recording = describe(put(tmp_path / "a.wav", np.tile(tone(2, rate)[:, None], channels), rate), tmp_path)
    (samples,) = read_samples([Utterance(recording, 1, 2, "")])
    np.testing.assert_allclose(samples[200:-200], tone(2)[16_200:-200], atol=2e-3)


def test_a_transcript_of_two_channels_reads_each_apart(tmp_path):
    put(tmp_path / "call.wav", np.column_stack([tone(1), np.zeros(16_000)]))
    put(tmp_path / "call.stm", "call A x 0 1 hello\ncall B y 0 1 hush\n")
    assert [round(float(s.max()), 2) for s in read_samples(read_corpus(tmp_path).utterances)] == [0.5, 0]


@pytest.mark.parametrize(
    ("stm", "message"),
    [
        ("talk 1 s 0 1 yes\nother 1 s 0 1 no", "line 2: there is no audio for 'other'"),
        ("talk 1 s 0,5 1 yes", "line 1: this is not STM"),
        ("\ntalk 1 s", "line 2: this is not STM"),
        ("talk 1 s 2 1 yes", "line 1: a segment cannot run from 2 to 1"),
        ("talk 1 s 5 6 yes", r"line 1: the segment starts at 5\.0 s, but .*talk\.wav ends at 2\.00"),
    ],
)
def test_a_fault_in_a_transcript_is_named_with_its_line(tmp_path, stm, message):
    put(tmp_path / "talk.wav", tone(2))
    put(tmp_path / "talk.stm", stm)
    with pytest.raises(InputError, match=rf"talk\.stm, {message}"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(b"not audio at all"), "cannot be read as audio"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "cannot be read to its end"),
        (lambda path: soundfile.write(path, np.zeros(0), 16_000, format="WAV"), "holds no audio"),
        (lambda path: (path.unlink(), path.symlink_to("nowhere")), "cannot be opened"),
    ],
)
def test_bad_audio_is_found_when_the_corpus_is_read(tmp_path, damage, message):
    damage(put(tmp_path / "talk.flac", np.random.default_rng(0).uniform(-0.5, 0.5, 32_000)))
    put(tmp_path / "talk.stm", "talk 1 s 0 1 yes")
    with pytest.raises(InputError, match=rf"talk\.flac {message}"):
        read_corpus(tmp_path)


def test_whole_talks_are_held_out(tmp_path):
    recordings = [describe(put(tmp_path / f"{number}.wav", tone(0.1)), tmp_path) for number in range(20)]
    utterances = [Utterance(recording, at, at + 1, recording.name) for recording in recordings for at in range(3)]
    rest, held = hold_out(utterances)
    assert (len(rest), len(held)) == (54, 6)
    assert not {u.speaker for u in rest} & {u.speaker for u in held}
    with pytest.raises(InputError, match="too few talks"):
        hold_out(utterances[:3])
