import gzip

import pytest

from tedasr.errors import InputError
from tedasr.text import files
from tedasr.text.files import read_lines
from tedasr.text.lexicon import cmudict_path, read_lexicon, write_lexicon
from tedasr.text.word_list import read_word_list


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line", ["café", "It’s a naïve façade – isn’t it?", "señor S EH0 N Y AO1 R"])
def test_text_is_read_as_it_was_saved(tmp_path, encoding, line):
    (tmp_path / "text").write_bytes(f"{line}\r\nend\r\n".encode(encoding))
    assert read_lines(tmp_path / "text") == [line, "end"]


def test_a_cut_off_archive_is_named(tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress(b"some words " * 99)[:-9])
    with pytest.raises(InputError, match=r"text\.gz cannot be read"):
        read_lines(tmp_path / "text.gz")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_long_text_is_read_in_blocks_of_whole_lines(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(files, "BLOCK", 101)
    (tmp_path / "text").write_bytes(("déjà vu à l’été\r\n" * 50).encode(encoding))
    blocks = list(files.read_blocks(tmp_path / "text"))
    assert len(blocks) > 5
    assert [line for block in blocks for line in block.splitlines()] == ["déjà vu à l’été"] * 50


def test_a_word_list_has_words_phrases_and_pronunciations(tmp_path):
    (tmp_path / "words").write_text("CRISPR K R IH1 S P ER0\n\nCOVID-19\nSan Diego\nPlan B\nJohn B Kennedy\n")
    phones = {"K", "R", "IH", "S", "P", "ER", "B"}
    alone = dict.fromkeys(["covid", "nineteen", "san", "diego", "plan", "b", "john", "kennedy"], [])  # noqa: RUF024
    assert read_word_list(tmp_path / "words", phones) == {"crispr": [("K", "R", "IH", "S", "P", "ER")], **alone}
    with pytest.raises(InputError, match="line 1: 'ER' is not a phone"):
        read_word_list(tmp_path / "words", phones - {"ER"})


def test_cmudict_has_all_its_pronunciations_in_39_phones():
    lexicon = read_lexicon(cmudict_path())
    assert lexicon.entries["read"] == [("R", "EH", "D"), ("R", "IY", "D")]
    assert lexicon.entries["the"] == [("DH", "AH"), ("DH", "IY")]
    assert len(lexicon.phones) == 8 + 39


def test_a_lexicon_may_have_any_phones_and_survives_a_round_trip(tmp_path):
    (tmp_path / "in").write_text(";;; remarks\nMÃ\tm a1 # tone\n\nmã(2) m a3\n<s> SIL\nc# s i\n", encoding="utf-8")
    lexicon = read_lexicon(tmp_path / "in")
    assert lexicon.entries == {"mã": [("m", "a1"), ("m", "a3")], "c#": [("s", "i")]}
    write_lexicon(lexicon, tmp_path / "out")
    assert read_lexicon(tmp_path / "out").entries == lexicon.entries


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a AH\nb\n", "line 2: 'b' has no phones"),
        ("a 0.5 AH\n", "line 1: '0.5' is a number"),
        ("", "no pronunciations"),
    ],
)
def test_a_malformed_lexicon_is_named(tmp_path, text, message):
    (tmp_path / "words.dic").write_text(text)
    with pytest.raises(InputError, match=rf"words\.dic.*{message}"):
        read_lexicon(tmp_path / "words.dic")
