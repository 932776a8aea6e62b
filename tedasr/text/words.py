"""How words are spelt, and the marks that stand for other sounds."""

import re
import unicodedata
from collections.abc import Container, Iterable

UNKNOWN = "<unk>"  # speech or noise with no known pronunciation

# Sounds between words that have models of their own, and how TED-LIUM and subtitles name them.
EVENTS = {
    "<pause>": "sp|pause|breath\\w*",
    "<applause>": "applau\\w+|clap\\w*",
    "<laughter>": "laugh\\w*",
    "<cough>": "cough\\w*",
    "<smack>": "(?:lip)?smack\\w*",
    "<music>": "music|[♪♫]",
}
MARKS = (UNKNOWN, *EVENTS)
CLITICS = {"'s", "'t", "'m", "'d", "'re", "'ve", "'ll"}  # TED-LIUM writes them apart

_VARIANT = re.compile(r"(?<=\S)\(\d+\)$")
_UNDECOMPOSED = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i"})


def fold(text: str) -> str:
    """The one spelling by which transcripts, lexicons and language models are matched."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text).lower().replace("’", "'")


def without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.translate(_UNDECOMPOSED))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def respelt(word: str, known: Container[str]) -> str:
    """The word as a lexicon has it, where that is without its accents, or without a stray quotation mark.

    >>> [respelt(word, {"cafe", "'em", "naïve", "naive"}) for word in ("café", "'em", "cafe'", "naïve", "dvořák")]
    ['cafe', "'em", 'cafe', 'naïve', 'dvořák']
    """
    if word in known:
        return word
    return next((form for form in (word.strip("'"), without_accents(word).strip("'")) if form in known), word)


def without_variant(word: str) -> str:
    """`the(2)` is a pronunciation of `the`."""
    return _VARIANT.sub("", word) if word[-1] == ")" else word


def without_marks(words: Iterable[str] | None) -> list[str]:
    return [word for word in words or () if word not in MARKS]
