"""The joint-sequence model (Bisani and Ney, 2008): a Kneser-Ney n-gram of graphones, read from a word's end."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tedasr.g2p.graphones import Pairs, cut_into_graphones
from tedasr.g2p.search import best_sequences
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.ngrams import END_ID, SPECIAL_WORDS, START_ID, NgramModel
from tedasr.text.lexicon import Pronunciation
from tedasr.text.words import without_accents
from tedasr.threads import thread_map

ORDER = 8
LONGEST_WORD = 40
LEAST_SHARE = 0.4  # of the best pronunciation's probability, that a second one needs
WORDS_AT_ONCE = 256


@dataclass(frozen=True)
class G2p:
    """Each word of the n-gram model is a letter and its phones, last phone first, parted by spaces."""

    ngrams: NgramModel

    @cached_property
    def _graphones(self) -> tuple[dict[str, range], list[list[str]]]:
        """The ids that each letter has, and the phones of each id."""
        ranges: dict[str, range] = {}
        for number, graphone in list(enumerate(self.ngrams.vocabulary))[len(SPECIAL_WORDS) :]:
            ranges[graphone[0]] = range(ranges.get(graphone[0], range(number, 0)).start, number + 1)
        return ranges, [graphone[1:].split() for graphone in self.ngrams.vocabulary]

    def pronounce(self, words: Sequence[str]) -> list[list[Pronunciation]]:
        """One or two pronunciations for each word, the likelier first; none for a word in other letters."""
        batches = (words[start : start + WORDS_AT_ONCE] for start in range(0, len(words), WORDS_AT_ONCE))
        return [
            found for batch in thread_map(lambda some: list(map(self._pronounce, some)), batches) for found in batch
        ]

    def _pronounce(self, word: str) -> list[Pronunciation]:
        ranges, phones = self._graphones
        if not (letters := in_letters(word, ranges)):
            return []
        choices = np.array([(ranges[letter].start, ranges[letter].stop) for letter in reversed(letters)])
        sequences, logs = best_sequences(self.ngrams.trie, choices)
        totals: dict[Pronunciation, float] = defaultdict(float)
        for sequence, log in zip(sequences.tolist(), logs.tolist(), strict=True):
            if pronunciation := tuple(phone for graphone in sequence for phone in phones[graphone])[::-1]:
                totals[pronunciation] += 10**log
        ranked = sorted(totals, key=totals.__getitem__, reverse=True)[:2]
        return [each for each in ranked if totals[each] >= LEAST_SHARE * totals[ranked[0]]]


def in_letters(word: str, alphabet: Container[str]) -> str:
    """The word without the accents and punctuation that an alphabet lacks; empty if it has other letters still."""
    letters = "".join(letter if letter in alphabet else without_accents(letter) for letter in word)
    letters = "".join(letter for letter in letters if letter.isalnum() or letter in alphabet)
    return letters if len(letters) <= LONGEST_WORD and all(letter in alphabet for letter in letters) else ""


def train_g2p(entries: Mapping[str, Sequence[Pronunciation]]) -> G2p:
    spelt = [(word[::-1], each[::-1]) for word, variants in entries.items() for each in variants]
    letter_names, letters, first_letter = _packed(word for word, _ in spelt)
    phone_names, phones, first_phone = _packed(pronunciation for _, pronunciation in spelt)
    cuts = cut_into_graphones(Pairs(letters, first_letter, phones, first_phone))
    whole = cuts[first_letter[:-1], 0] >= 0
    shape = (len(letter_names), len(phone_names), len(phone_names))
    keys, ids = np.unique(np.ravel_multi_index(tuple(cuts[cuts[:, 0] >= 0].T), shape), return_inverse=True)
    names = [f"{letter_names[a]} {phone_names[b]} {phone_names[c]}" for a, b, c in zip(*np.unravel_index(keys, shape))]
    if not names:
        return G2p(NgramModel.of_unigrams(list(SPECIAL_WORDS), np.zeros(len(SPECIAL_WORDS))))
    ends = np.diff(first_letter)[whole].cumsum()
    marked = np.insert(ids + len(SPECIAL_WORDS), ends.repeat(2), np.tile([END_ID, START_ID], len(ends)))
    return G2p(train_kneser_ney([np.roll(marked, 1).astype(np.int32)], [*SPECIAL_WORDS, *names], ORDER))


def _packed(sequences: Iterable[Sequence[str]]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The symbols' names, after an empty one; all the symbols as numbers; and where each sequence begins."""
    listed, numbers = list(sequences), {"": 0}
    symbols = [numbers.setdefault(symbol, len(numbers)) for sequence in listed for symbol in sequence]
    return list(numbers), np.array(symbols), np.cumsum([0, *map(len, listed)])
