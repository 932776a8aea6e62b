"""Kaldi's data directories, lhotse's manifests, and subtitles beside recordings."""

import json
from pathlib import Path

import numpy as np
import pytest

from tedasr.corpus.reading import read_corpus
from tedasr.errors import InputError
from tests.corpus.files import put, tone


def summary(corpus):
    return [(u.recording.name, u.start, u.end, u.speaker_name, u.words, u.channel, u.gender) for u in corpus.utterances]


EXPECTED = [
    ("a/one", 0.5, 1.5, "ann", ("hello", "there"), None, "female"),
    ("a/one", 2, 3, "bob", ("bye",), None, None),
    ("b/one", 0, 1, "ann", ("again",), 1, "female"),
]


@pytest.fixture
def audio(tmp_path):
    return put(tmp_path / "audio/a/one.flac", tone(3)), put(tmp_path / "audio/b/one.sph", np.tile(tone(2)[:, None], 2))


@pytest.fixture
def kaldi(tmp_path, audio):
    tables = {
        "wav.scp": f"r1 audio/a/one.flac\nr2\t/opt/sph2pipe -f wav -p -c 2 {audio[1]} |\n",
        "segments": "u1 r1 0.5 1.5\nu2 r1 2 -1\n\nu3 r2 0 1\n",
        "text": "u1 HELLO THERE\nu2 bye\nu3 again\n",
        "utt2spk": "u1 ann\nu2 bob\nu3 ann\n",
        "spk2gender": "ann f\n",
    }
    for name, text in tables.items():
        for folder in ("data/train", "data/train/split2/1"):
            put(tmp_path / folder / name, text)
    return tmp_path / "data/train"


def test_a_kaldi_directory(kaldi):
    assert summary(read_corpus(kaldi)) == EXPECTED
    (kaldi / "text").unlink()
    assert [u.words for u in read_corpus(kaldi).utterances] == [None] * 3
    (kaldi / "segments").unlink()
    assert [recording.name for recording in read_corpus(kaldi).unsegmented] == ["a/one", "b/one"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "r1 touch ran |", "line 1: tedasr runs no commands"),
        ("wav.scp", "r1 flac -c -d audio/a/one.flac; touch ran |", "line 1: tedasr runs no commands"),
        ("wav.scp", "r1 sox audio/a/one.flac -t wav - speed 0.9 |", "line 1: tedasr runs no commands"),
        ("wav.scp", "\nr1 nowhere.wav", "line 2: there is no audio for 'nowhere.wav'"),
        ("text", "u1 a\nu9 b", "line 2: 'u9' has no audio"),
        ("text", "u1 a\nu1 b", "line 2: 'u1' is listed twice"),
        ("segments", "u1 r1 0 1\nu2 r1 0,5 1\nu3 r2 0 1", "line 2: this is no segment"),
        ("segments", "u1 r1 0 1\nu2 r1 2 1\nu3 r2 0 1", "line 2: a segment cannot run from 2.0 to 1.0"),
    ],
)
def test_a_fault_in_a_kaldi_directory_is_named(kaldi, monkeypatch, name, text, message):
    monkeypatch.chdir(kaldi)
    put(kaldi / name, text)
    with pytest.raises(InputError, match=f"{name}, {message}"):
        read_corpus(kaldi)
    assert not (kaldi / "ran").exists()


@pytest.fixture
def manifests(tmp_path, audio):
    """As lhotse itself writes them."""
    from lhotse import AudioSource, CutSet, Recording, RecordingSet, SupervisionSegment, SupervisionSet

    recordings = RecordingSet.from_recordings(
        [
            Recording("r1", [AudioSource("command", [0], f"flac -c -d -s {audio[0]}")], 16_000, 48_000, 3),
            Recording("r2", [AudioSource("file", [0, 1], str(audio[1]))], 16_000, 32_000, 2),
        ]
    )
    supervisions = SupervisionSet.from_segments(
        [
            SupervisionSegment("u1", "r1", 0.5, 1, text="Hello there.", speaker="ann", gender="f"),
            SupervisionSegment("u2", "r1", 2, 1, text="bye", speaker="bob"),
            SupervisionSegment("u3", "r2", 0, 1, channel=1, text="again", speaker="ann", gender="female"),
        ]
    )
    (folder := tmp_path / "manifests").mkdir()
    recordings.to_file(folder / "ted_recordings_train.jsonl.gz")
    supervisions.to_file(folder / "ted_supervisions_train.jsonl.gz")
    CutSet.from_manifests(recordings, supervisions).trim_to_supervisions().to_file(folder / "cuts.jsonl")
    return folder


@pytest.mark.parametrize("name", ["", "cuts.jsonl", "ted_supervisions_train.jsonl.gz"])
def test_lhotse_manifests(manifests, name):
    assert summary(read_corpus(manifests / name)) == EXPECTED


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sources": [{"type": "command", "channels": [0], "source": "touch ran"}]}, "runs no commands"),
        ({"sources": [{"type": "file", "channels": [0], "source": "pipe:touch ran"}]}, "runs no commands"),
        ({"transforms": [{"name": "Speed", "kwargs": {"factor": 0.9}}]}, "perturbed"),
        ({"sources": 3}, "no plain cut"),
    ],
)
def test_a_fault_in_a_manifest_is_named(manifests, monkeypatch, change, message):
    monkeypatch.chdir(manifests)
    cut = json.loads((manifests / "cuts.jsonl").read_text().splitlines()[0])
    put(manifests / "cuts.jsonl", json.dumps(cut | {"recording": cut["recording"] | change}))
    with pytest.raises(InputError, match=rf"cuts\.jsonl, line 1: .*{message}"):
        read_corpus(manifests / "cuts.jsonl")
    assert not (manifests / "ran").exists()


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["v1.2.txt", "v1.2.SRT"], "v1.2.SRT"),
        (["v1.2.de.srt", "v1.2.en-GB.vtt", "v1.2.txt"], "v1.2.en-GB.vtt"),
        (["v1.2.en.forced.srt", "v1.2.transcript.vtt"], "v1.2.transcript.vtt"),
        (["v1.2.wav.ass"], "v1.2.wav.ass"),
        (["v1.2.fr.srt", "v1.2.fr.sdh.srt"], "v1.2.fr"),
        (["v1.srt", "v1.2.3.srt", "v1.2.notes.txt", "v1.2 b.srt", "deep/v1.2.srt"], "None"),
    ],
)
def test_a_recordings_subtitles_are_found(tmp_path, names, chosen):
    talk = put(tmp_path / "v1.2.wav", tone(1))
    for name in names:
        put(tmp_path / name, "text")
    for corpus in (read_corpus(tmp_path), read_corpus(talk)):
        assert str(corpus.subtitles_of(talk)).rpartition("/")[2].startswith(chosen)


def test_subtitles_in_several_other_languages_are_ambiguous(tmp_path):
    talk = put(tmp_path / "talk.wav", tone(1))
    for name in ("talk.de.srt", "talk.fr.srt"):
        put(tmp_path / name, "text")
    with pytest.raises(InputError, match="several languages"):
        read_corpus(tmp_path).subtitles_of(talk)


def test_windows_over_sentences_lose_none_and_other_json_is_no_manifest(manifests):
    from lhotse import CutSet, load_manifest

    parts = (load_manifest(manifests / f"ted_{kind}_train.jsonl.gz") for kind in ("recordings", "supervisions"))
    CutSet.from_manifests(*parts).cut_into_windows(1.2).to_file(manifests / "windows_cuts.jsonl")
    assert summary(read_corpus(manifests / "windows_cuts.jsonl")) == EXPECTED
    put(manifests / "Why tax cuts fail.info.json", '{"id": "x", "title": "Why tax cuts fail"}')
    assert summary(read_corpus(manifests)) == EXPECTED


def test_what_is_described_twice_counts_once_and_a_spare_file_may_be_broken(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    talk = put(tmp_path / "talks/a.wav", tone(1))
    for name, text in {
        "a.stm": "a 1 s 0 1 yes",
        "data/wav.scp": f"a {talk}",
        "data/text": "a yes",
        "x.mp4": "?",
    }.items():
        put(tmp_path / "talks" / name, text)
    faults = []
    corpus = read_corpus(Path("talks"), on_spare_fault=faults.append)
    assert (len(corpus.recordings), len(corpus.utterances), corpus.unsegmented, len(faults)) == (1, 1, [], 1)
