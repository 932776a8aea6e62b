"""A user's own words: one on each line, alone or with its phones."""

from collections.abc import Collection
from pathlib import Path

from tedasr.errors import InputError
from tedasr.text.lexicon import Pronunciation, entry_lines, without_stress
from tedasr.text.normalisation import spoken_words
from tedasr.text.words import fold, without_marks, without_variant

LONGEST_WITH_ONE_PHONE = 2  # letters; "Plan B" is a phrase and no pronunciation


def read_word_list(path: Path, phones: Collection[str]) -> dict[str, list[Pronunciation]]:
    """Words that are to be pronounced by the lexicon or by G2P have no pronunciations."""
    words: dict[str, list[Pronunciation]] = {}
    spelt = {phone.lower(): phone for phone in phones}
    for number, (word, *rest) in entry_lines(path):
        pronunciation = tuple(
            each if each in phones else spelt.get(each.lower(), each) for each in without_stress(rest)
        )
        strange = [phone for phone in pronunciation if phone not in phones]
        is_phrase = 2 * len(strange) > len(rest) or any(len(field) > 3 and field.isalpha() for field in strange)
        if is_phrase or len(rest) < 1 + (len(word) > LONGEST_WITH_ONE_PHONE):
            for spoken in without_marks(spoken_words(" ".join([word, *rest]))):
                words.setdefault(spoken, [])
        elif strange:
            raise InputError.at(path, number, f"'{strange[0]}' is not a phone of the lexicon. Use its phones, or none.")
        else:
            words.setdefault(fold(without_variant(word)), []).append(pronunciation)
    if not words:
        raise InputError(f"{path} holds no words. Write one on each line, alone or with its phones.")
    return words
