"""Pronunciations for the words that a lexicon lacks."""

from collections.abc import Iterable, Mapping, Sequence

from tedasr.g2p.model import G2p
from tedasr.text.lexicon import Pronunciation

LONGEST_INITIALS = 3  # an unknown word this short is as often said letter by letter
VOWELS = set("aeiouy")

Entries = Mapping[str, Sequence[Pronunciation]]


def pronounce_missing(words: Iterable[str], entries: Entries, g2p: G2p) -> dict[str, list[Pronunciation]]:
    """Words that cannot be pronounced are left out."""
    missing = sorted(set(words).difference(entries))
    found = {}
    for word, guesses in zip(missing, g2p.pronounce(missing), strict=True):
        spelt = _letter_by_letter(word, entries)
        if spelt and not VOWELS & set(word):
            guesses = [spelt, *guesses[:1]]
        elif spelt and len(word) <= LONGEST_INITIALS:
            guesses = [*guesses, spelt]
        if guesses:
            found[word] = list(dict.fromkeys(guesses))
    return found


def _letter_by_letter(word: str, entries: Entries) -> Pronunciation:
    """By CMUdict's entries for the letters' names, such as `a.`; empty where the lexicon has none."""
    names = [entries.get(f"{letter}.") for letter in word]
    return tuple(phone for name in names if name for phone in name[0]) if all(names) else ()
