"""From a line of a transcript or of language-model text to the words that were spoken."""

import re
import unicodedata
from collections.abc import Iterable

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

_SILENT_MARKS = {"<sil>", "[sil]", "<s>", "</s>"}
_EVENT_NAMES = {mark: re.compile(rf"(?<![a-z])(?:{names})(?![a-z])") for mark, names in EVENTS.items()}
_CLITICS = {"'s", "'t", "'m", "'d", "'re", "'ve", "'ll"}
_VARIANT = re.compile(r"(?<=\S)\(\d+\)$")
_MARK = rf"<[^<>\s]+>|\{{[^{{}}\s]+\}}|\[[^\[\]]+\]|\((?:{'|'.join(EVENTS.values())})\)|[♪♫][♪♫ ]*"
_WORD = r"'?\w(?:[^\s,;:!?\"“”()<>{}\[\]—–…]*\w)?'?(?:\(\d+\))?"
_TOKEN = re.compile(f"{_MARK}|{_WORD}")
_PLAIN = re.compile(r"[a-z ]*(?:(?<=[a-z])'[a-z][a-z ]*)*")


def fold(text: str) -> str:
    """The one spelling by which transcripts, lexicons and language models are matched."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text).lower().replace("’", "'")


def without_variant(word: str) -> str:
    """`the(2)` is a pronunciation of `the`."""
    return _VARIANT.sub("", word) if word[-1] == ")" else word


def without_marks(words: Iterable[str] | None) -> list[str]:
    return [word for word in words or () if word not in MARKS]


def spoken_words(line: str) -> list[str]:
    """Words in lower case without punctuation. Noises become one of MARKS; TED-LIUM's split clitics are joined.

    >>> spoken_words("<sil> It 's the(2) {COUGH} end, Mr. O’Neil said: 'go home'.")
    ["it's", 'the', '<cough>', 'end', 'mr', "o'neil", 'said', 'go', 'home']
    """
    line = fold(line)
    if _PLAIN.fullmatch(line):
        return line.split()
    words: list[str] = []
    open_quote = None
    for token in _TOKEN.findall(line.replace("--", " ")):
        if token[0] in "<{[(♪♫":
            if token not in _SILENT_MARKS:
                words.append(next((mark for mark, names in _EVENT_NAMES.items() if names.search(token)), UNKNOWN))
            continue
        word = without_variant(token)
        if word in _CLITICS and words and words[-1] not in MARKS:
            words[-1] += word
            continue
        words.append(word)
        # An apostrophe at the edge of a word is part of it ('em, boys') unless it pairs with another.
        if word[0] == "'":
            open_quote = len(words) - 1
        if open_quote is not None and (word[-1] == "'" or re.search(re.escape(word) + r"[.,!?]'", line)):
            words[open_quote] = words[open_quote].lstrip("'")
            words[-1] = words[-1].rstrip("'")
            open_quote = None
    return words
