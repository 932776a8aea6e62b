"""Each parser gives what was written, however it was saved; and each writer's files read back."""

import json

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from tedasr.corpus.audio import describe, read_samples
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.stm import stm_line
from tedasr.corpus.types import Recording, Utterance
from tedasr.errors import InputError
from tedasr.lm.arpa_reading import read_arpa
from tedasr.lm.arpa_writing import write_arpa
from tedasr.scoring.files import read_source
from tedasr.text import files
from tedasr.text.lexicon import read_lexicon, write_lexicon
from tedasr.text.subtitles import plain_subtitles
from tedasr.text.word_list import read_word_list
from tedasr.transcripts.alignment import Alignment, SpokenWord, TimedToken
from tedasr.transcripts.alignment_writers import alignment_files
from tedasr.transcripts.transcript import Segment, TimedWord, Transcript
from tedasr.transcripts.writers import transcript_files, write_files
from tests.corpus.files import put, tone
from tests.saving import NAMES, TIMES, in_any_case, saved

PHONES = ["AH", "IY", "K", "SH", "T"]
ENTRIES = st.dictionaries(NAMES, st.lists(st.sampled_from(PHONES), min_size=2, max_size=4).map(tuple), min_size=1)
SEGMENTS = st.dictionaries(TIMES, st.lists(NAMES, min_size=1, max_size=3).map(tuple), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return lambda: tmp_path_factory.mktemp("files")


def put_saved(data, path, rows, comment):
    path.write_bytes(data.draw(saved(rows, comment)))
    return path


@given(st.data(), ENTRIES)
def test_lexicons_and_word_lists(fresh, data, entries):
    case = data.draw(st.sampled_from([str.lower, str.upper]))
    stressed = {phone: case(phone + "1" * (phone[0] in "AI")) for phone in PHONES}
    rows = [(in_any_case(data.draw, word), *map(stressed.get, phones)) for word, phones in entries.items()]
    lexicon = read_lexicon(path := put_saved(data, fresh() / "words", rows, data.draw(st.sampled_from(["#", ";;;"]))))
    assert lexicon.entries == {word: [tuple(map(case, phones))] for word, phones in entries.items()}
    assert read_word_list(path, PHONES) == {word: [phones] for word, phones in entries.items()}
    write_lexicon(lexicon, path)
    assert read_lexicon(path).entries == lexicon.entries


@given(st.data(), SEGMENTS, st.sampled_from(["stm", "kaldi"]))
def test_stm_files_and_kaldi_directories(fresh, data, segments, layout):
    put((folder := fresh()) / "été.v1.WAV", tone(10))
    said = [(start, start + 2, in_any_case(data.draw, " ".join(words))) for start, words in segments.items()]
    if layout == "stm":
        name = in_any_case(data.draw, "été.v1")
        put_saved(data, folder / "all.STM", [(name, 1, "me", *each) for each in said], ";;")
    else:
        put_saved(data, folder / "wav.scp", [("talk", "été.v1.WAV")], "#")
        put_saved(data, folder / "segments", [(n, "talk", f"{a:06.2f}", b) for n, (a, b, _) in enumerate(said)], "#")
        put_saved(data, folder / "text", [(n, words) for n, (_, _, words) in enumerate(said)][::-1], "#")
    utterances = read_corpus(folder).utterances
    expected = {(start, round(min(start + 2, 10), 2), words) for start, words in segments.items()}
    assert {(u.start, round(u.end, 2), u.words) for u in utterances} == expected
    put((again := fresh()) / "été.v1.wav", tone(10))
    put(again / "labels.stm", "".join(map(stm_line, utterances)))
    assert {(u.start, u.end, u.words) for u in read_corpus(again).utterances} == expected


@given(st.data(), st.lists(NAMES, min_size=1, max_size=4))
def test_librispeech_listings(fresh, data, words):
    put((folder := fresh()) / "1-2-0000.flac", tone(0.1))
    put_saved(data, folder / "1-2.trans.txt", [("1-2-0000", *(in_any_case(data.draw, word) for word in words))], "#")
    assert [utterance.words for utterance in read_corpus(folder).utterances] == [tuple(words)]


@given(st.data(), st.dictionaries(TIMES, NAMES, min_size=1), st.sampled_from([";;", "#"]))
def test_ctm_and_trn_files(fresh, data, words, comment):
    ctm = put_saved(
        data, fresh() / "a.CTM", [("talk", "A", start, 0.1, word) for start, word in words.items()], comment
    )
    assert [(each.start, each.text) for each in read_source(ctm, ()).pieces["talk", 0]] == sorted(words.items())
    trn = put_saved(data, fresh() / "a.trn", [(*words.values(), "(talk-1)")], comment)
    assert read_source(trn, ()).pieces["talk-1", 0][0].text.split() == list(words.values())


@given(st.data(), st.dictionaries(NAMES, TIMES.map(lambda each: -each), min_size=1))
def test_arpa_models(fresh, data, unigrams):
    unigrams, first = {**unigrams, "<s>": -99, "</s>": -1}, next(iter(unigrams))
    data_mark, ngram, ones, twos, end = in_any_case(data.draw, r"\data\ ngram \1-grams: \2-grams: \end\ ").split()
    header = [[data_mark], [ngram, f"1={len(unigrams):5}"], [ngram, "2 = 001"], [ones]]
    rows = [*header, *((log, word, -0.25) for word, log in unigrams.items()), [twos], [-0.5, "<s>", first], [end]]
    model = read_arpa(path := put_saved(data, fresh() / "lm", rows, "#"))
    write_arpa(model, path)
    for each in (model, read_arpa(path)):
        assert each.trie.log_probabilities[1 + each.ids(list(unigrams))] == pytest.approx(list(unigrams.values()))
        assert (each.vocabulary[each.trie.words[-1]], each.trie.log_probabilities[-1]) == (first, -0.5)


@given(st.lists(st.text('aé"<&\\;#', min_size=1, max_size=4), min_size=1, max_size=5))
def test_what_decode_and_align_write_reads_back(fresh, words):
    recording, folder = Recording(fresh() / "Séance 2, v1.wav", "a", 9, 1), fresh()
    heard = [TimedWord(word, at, at + 0.5, 0.9) for at, word in enumerate(words)]
    tokens = [TimedToken(f"{w} ", 0, [SpokenWord(w, a, b, [("K", a, b)])], True) for w, a, b, _ in heard]
    write_files(transcript_files(Transcript(recording, [Segment(0, 9, heard, speaker="me")])), "heard", folder)
    write_files(alignment_files(Alignment(recording, plain_subtitles(" ".join(words)), tokens)), "timed", folder)
    for name in ("heard", "timed"):
        pieces = read_source(folder / f"{name}.ctm", ()).pieces["séance_2,_v1", 0]
        assert [(each.text, each.start, each.end) for each in pieces] == [each[:3] for each in heard]
        assert (folder / f"{name}.txt").read_text().split() == words
    assert json.loads((folder / "heard.json").read_text())["segments"][0]["text"].split() == words
    assert (folder / "heard.rttm").read_text().split()[1:8:6] == ["Séance_2,_v1", "me"]
    tier = textgrid.openTextgrid(folder / "timed.TextGrid", False).tiers[0]
    assert [(each.label, each.start, each.end) for each in tier.entries] == [each[:3] for each in heard]


@pytest.mark.parametrize("rate", [8000, 44_100, 96_000])
@pytest.mark.parametrize(
    ("suffix", "subtype"), [(".WAV", "PCM_24"), (".wav", "FLOAT"), (".flac", "PCM_16"), (".mp3", None)]
)
def test_audio_with_speech_in_one_channel_and_its_last_frame_cut_off(tmp_path, rate, suffix, subtype):
    rate = min(rate, 48_000) if suffix == ".mp3" else rate
    soundfile.write(path := tmp_path / f"a{suffix}", np.c_[0 * tone(3, rate), tone(3, rate)], rate, subtype)
    path.write_bytes(path.read_bytes()[:-37])
    recording = describe(path, tmp_path)
    (samples,) = read_samples([Utterance(recording, 0, recording.seconds, "")])
    assert 2.3 < len(samples) / 16_000 <= 3
    assert np.abs(samples[1000:32_000] - tone(2)[1000:] / 2).max() < 0.05


def test_what_is_beyond_the_limits_is_refused(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "long.wav", np.zeros(90_000), 1)
    with pytest.raises(InputError, match=r"lasts 25\.0 hours, and the limit is 24"):
        read_corpus(tmp_path)
    monkeypatch.setattr(files, "BLOCK", 16)
    monkeypatch.setattr(files, "LINE_CHARACTERS", 100)
    with pytest.raises(InputError, match="has a line of over 100 characters"):
        files.read_lines(put(tmp_path / "text", "word " * 50))
