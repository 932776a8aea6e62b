import numpy as np
import pytest
import soundfile

from tedasr.augmentation import sounds
from tedasr.corpus.audio import describe
from tedasr.corpus.reading import read_corpus
from tedasr.diarization.segmentation import segment
from tests.cli.runs import DEMO, TALK
from tests.corpus.files import put, tone

UNHEARD = 10**6  # seeds from here up made no sound that the detector was trained on


def segmented(samples, folder, device):
    return segment(describe(put(folder / "talk.wav", samples), folder), device)


def test_speech_is_found_between_music_and_applause_and_given_to_its_speakers(tmp_path, device):
    rng = np.random.default_rng(UNHEARD)
    man, woman = (soundfile.read(DEMO / f"test/voice_{name}.opus")[0][: 40 * 16_000] for name in ("paul", "f3"))
    parts = [0.1 * sounds.music(rng, 10), man[:320_000], 0.1 * sounds.applause(rng, 5), woman, man[320_000:]]
    found = segmented(np.concatenate(parts), tmp_path, device)
    times = np.arange(0, 95, 0.1)
    heard = np.array([next((u.speaker_name[-1] for u in found if u.start <= t < u.end), "-") for t in times])
    assert (heard == np.repeat(list("-1-21"), [100, 200, 50, 400, 200])).mean() > 0.95
    assert {u.speaker_name: u.gender for u in found} == {"speaker_1": "male", "speaker_2": "female"}


def test_a_long_talk_stays_one_speaker_and_is_cut_between_its_sentences(tmp_path, device):
    samples = soundfile.read(TALK)[0]
    found = segmented(np.tile(samples, 2), tmp_path, device)
    ends = np.array([u.end for u in read_corpus(DEMO / "test").utterances if u.recording.path == TALK])
    assert {u.speaker_name for u in found} == {"speaker_1"}
    assert max(u.seconds for u in found) <= 25
    assert sum(u.seconds for u in found) > 0.97 * len(samples) / 8000
    assert all(np.abs(np.r_[ends, ends + len(samples) / 16_000] - u.end).min() < 0.5 for u in found)


@pytest.mark.parametrize("kind", ["music", "noise", "applause", "silence", "tone", "click"])
def test_what_is_not_speech_gives_no_utterance(tmp_path, device, kind):
    rng, plain = np.random.default_rng(UNHEARD), {"silence": np.zeros(160_000), "tone": tone(10), "click": tone(0.001)}
    samples = plain[kind] if kind in plain else 0.1 * np.concatenate([getattr(sounds, kind)(rng, 8) for _ in range(4)])
    assert segmented(samples, tmp_path, device) == []
