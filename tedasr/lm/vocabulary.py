"""Choosing the words that a system can recognise."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import replace

from tedasr.lm.ngrams import SPECIAL_WORDS
from tedasr.lm.text import Text
from tedasr.text.normalisation import spoken_words
from tedasr.text.words import respelt

LARGE_TEXT = 1_000_000  # words; in a text this large, an unknown word that comes once is likely to be a slip


def respelt_text(text: Text, known: Container[str]) -> Text:
    """Text that came in spoken form may still have `mr` where transcripts get `mister`."""
    said = (each[0] if len(each := spoken_words(word)) == 1 else word for word in text.words[len(SPECIAL_WORDS) :])
    return replace(text, words=[*SPECIAL_WORDS, *(respelt(word, known) for word in said)])


def total_counts(texts: Iterable[Text]) -> Counter[str]:
    totals = Counter[str]()
    for text in texts:
        for word, count in zip(text.words, text.counts().tolist(), strict=True):
            if count and word not in SPECIAL_WORDS:
                totals[word] += count
    return totals


def choose_vocabulary(
    texts: Iterable[Text], known: Container[str], can_pronounce: Callable[[str], bool], new_words: int
) -> list[str]:
    """The known words that the texts use and `new_words` others, the commonest first.

    The others are ranked by their share of each text, so that a large text does not crowd out a small one's terms.
    """
    totals, others = Counter[str](), defaultdict[str, float](float)
    for text in texts:
        counts = total_counts([text])
        size = counts.total()
        for word, count in counts.items():
            if word not in known and (count > 1 or size < LARGE_TEXT) and can_pronounce(word):
                others[word] += count / size
        totals += counts
    new = set(sorted(others, key=others.__getitem__, reverse=True)[:new_words])
    return [*SPECIAL_WORDS, *(word for word, _ in totals.most_common() if word in known or word in new)]


def out_of_vocabulary(text: Text, vocabulary: Container[str]) -> float:
    """Per cent of the text's words."""
    counts = total_counts([text])
    return round(100 * sum(n for word, n in counts.items() if word not in vocabulary) / max(counts.total(), 1), 2)
