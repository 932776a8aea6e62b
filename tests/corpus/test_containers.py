import numpy as np
import pytest

from tedasr.corpus.audio import describe, read_samples
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Utterance
from tedasr.errors import InputError
from tests.corpus.files import film, put, tone


def beeps(rate):
    """A fifth of a second at the start of seconds 1, 14 and 28."""
    samples = np.zeros(30 * rate)
    for second in (1, 14, 28):
        samples[second * rate :][: rate // 5] = tone(0.2, rate)
    return samples


@pytest.mark.parametrize(
    ("name", "rate", "codec", "video", "delay", "options"),
    [
        ("a.mp4", 44_100, "aac", "mpeg4", 0, None),
        ("a.M4A", 48_000, "aac", None, 0, None),
        ("a.webm", 48_000, "libopus", None, 0, None),
        ("live.webm", 48_000, "libopus", None, 0, {"live": "1"}),  # as a browser records it, with no length or index
        ("late.mkv", 44_100, "flac", "mpeg4", 0.5, None),
        ("a.mov", 16_000, "pcm_s16le", "mpeg4", 0, None),
        ("a.avi", 44_100, "pcm_s16le", "mpeg4", 0, None),
        ("a.aac", 44_100, "aac", None, 0, None),
        ("a.wma", 44_100, "wmav2", None, 0, None),
        ("a.flv", 44_100, "aac", None, 0, None),
        ("a.mpg", 44_100, "mp2", None, 0, None),
        ("a.m2ts", 48_000, "ac3", None, 0, None),
    ],
)
def test_a_track_is_read_at_a_players_times_in_any_order(tmp_path, name, rate, codec, video, delay, options):
    recording = describe(film(tmp_path / name, beeps(rate), rate, codec, video, delay, options), tmp_path)
    assert recording.seconds == pytest.approx(30 + delay, abs=0.1)
    starts = (27.5, 0, 13, 13.5, 0.5)
    for start, samples in zip(starts, read_samples([Utterance(recording, at, at + 2, "") for at in starts])):
        assert len(samples) == 32_000
        onset = start + np.flatnonzero(np.abs(samples) > 0.25)[0] / 16_000 - delay
        assert (
            min(abs(onset - second) for second in (1, 14, 28)) < 0.05
        )  # some formats do not record their codec's delay


def test_what_has_no_sound_or_is_only_a_playlist_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"mute\.mp4 has no sound track"):
        read_corpus(film(tmp_path / "mute.mp4", np.zeros(100), 100, None, "mpeg4"))
    put(tmp_path / "private.wav", tone(1))
    with pytest.raises(InputError, match="cannot be read as audio or video"):
        read_corpus(put(tmp_path / "list.mp4", "ffconcat version 1.0\nfile private.wav\n"))


def test_a_video_gives_way_to_its_own_audio(tmp_path):
    for name in ("talk.mp4", "videos/talk.mp4"):
        put(tmp_path / name, "never opened")
    put(tmp_path / "talk.wav", tone(1))
    put(tmp_path / "videos/talk.stm", "talk 1 s 0 1 yes")
    faults = []
    assert [u.recording.path.name for u in read_corpus(tmp_path, faults.append).utterances] == ["talk.wav"]
    assert [fault.path for fault in faults] == [tmp_path / "videos/talk.mp4"]


def test_a_damaged_packet_loses_only_itself(tmp_path):
    data = bytearray((path := film(tmp_path / "a.m4a", tone(10, 48_000), 48_000, "aac")).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 900] = b"\xff" * 900
    path.write_bytes(data)
    (samples,) = read_samples([Utterance(describe(path, tmp_path), 0, 10, "")])
    assert (samples.reshape(100, -1).std(1) > 0.3).sum() >= 97
