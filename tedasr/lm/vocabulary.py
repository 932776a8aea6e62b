"""Choosing the words that a system can recognise."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import replace

from tedasr.lm.ngrams import SPECIAL_WORDS
from tedasr.lm.text import Text
from tedasr.text.words import respelt

LARGE_TEXT = 1_000_000  # words; in a text this large, an unknown word that comes once is likely to be a slip


def respelt_text(text: Text, known: Container[str]) -> Text:
    return replace(text, words=[respelt(word, known) for word in text.words])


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
    """The known words that the texts use and their commonest `new_words` others, the commonest of all first."""
    totals, others = Counter[str](), Counter[str]()
    for text in texts:
        counts = total_counts([text])
        least = 2 if counts.total() > LARGE_TEXT else 1
        others.update({w: n for w, n in counts.items() if n >= least and w not in known and can_pronounce(w)})
        totals += counts
    new = {word for word, _ in others.most_common(new_words)}
    return [*SPECIAL_WORDS, *(word for word, _ in totals.most_common() if word in known or word in new)]


def out_of_vocabulary(text: Text, vocabulary: Container[str]) -> float:
    """Per cent of the text's words."""
    counts = total_counts([text])
    return round(100 * sum(n for word, n in counts.items() if word not in vocabulary) / max(counts.total(), 1), 2)
