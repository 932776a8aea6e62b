import numpy as np
import pytest

from tedasr.g2p.completion import pronounce_missing
from tedasr.g2p.model import train_g2p
from tedasr.text.lexicon import cmudict_path, read_lexicon


def by_rule(word):
    """A language in which c is soft before e, x is two sounds, sh is one, and a final e is silent."""
    sounds = word.replace("sh", "ʃ").replace("ce", "se").replace("c", "k").replace("x", "ks").removesuffix("e")
    return tuple(sounds.upper())


def test_it_learns_a_languages_rules():
    rng = np.random.default_rng(0)
    syllables = [onset + vowel for onset in ("c", "x", "sh", "s", "t", "k") for vowel in "aeo"]
    words = list(dict.fromkeys("".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(1500)))
    guesses = train_g2p({word: [by_rule(word)] for word in words[100:]}).pronounce(words[:100])
    assert [each[0] for each in guesses] == list(map(by_rule, words[:100]))


@pytest.fixture(scope="module")
def english():
    entries = read_lexicon(cmudict_path()).entries
    some = {word: variants for number, (word, variants) in enumerate(entries.items()) if number % 5 or "." in word}
    return entries, some, train_g2p(some)


def test_most_held_out_english_words_come_out_right(english):
    entries, some, g2p = english
    held_out = [word for word in entries if word not in some][::20]
    assert np.mean([guesses[0] in entries[word] for word, guesses in zip(held_out, g2p.pronounce(held_out))]) > 0.7


def test_initials_are_spelt_accents_dropped_and_other_scripts_left_out(english):
    entries, _, g2p = english
    found = pronounce_missing(["the", "jpl", "qaz", "blörp", "blorp", "语", "x" * 20 + "a" * 30], entries, g2p)
    assert list(found) == ["blorp", "blörp", "jpl", "qaz"]
    assert found["blorp"] == found["blörp"] == [("B", "L", "AO", "R", "P")]
    assert found["jpl"][0] == ("JH", "EY", "P", "IY", "EH", "L")
    assert found["qaz"][-1] == ("K", "Y", "UW", "EY", "Z", "IY")


def test_a_lexicon_whose_words_cannot_be_cut_pronounces_nothing():
    assert train_g2p({"中": [("zh", "o", "ng")]}).pronounce(["中中"]) == [[]]
