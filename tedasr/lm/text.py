"""Text as word ids: each sentence between START and END, in one array that may lie on disk."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tedasr.lm.ngrams import END_ID, SPECIAL_WORDS, START_ID, UNKNOWN_ID
from tedasr.lm.splitting import split_words
from tedasr.text.words import EVENTS
from tedasr.threads import thread_map

PIECE = 1 << 22  # tokens that are worked on at once
TOKENS, WORDS = "tokens.int32", "words.json"
_DROPPED = -1


@dataclass(frozen=True)
class Text:
    words: list[str]  # SPECIAL_WORDS first
    tokens: np.ndarray  # int32

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Text":
        ids = _Ids()
        (tokens,) = ids.encode(["\n".join(map(" ".join, sentences))])
        return cls(ids.words, tokens)

    @classmethod
    def encode(cls, blocks: Iterable[str], folder: Path) -> "Text":
        """Write blocks of spoken sentences, one on each line, into a folder."""
        ids = _Ids()
        return cls.write(ids.words, ids.encode(blocks), folder)

    @classmethod
    def write(cls, words: list[str], pieces: Iterable[np.ndarray], folder: Path) -> "Text":
        with (folder / TOKENS).open("wb") as file:
            file.writelines(piece.tobytes() for piece in pieces)
        cls(words, np.zeros(0, np.int32)).write_words(folder)
        return cls.open(folder)

    def write_words(self, folder: Path) -> None:
        (folder / WORDS).write_text(json.dumps(self.words))

    @classmethod
    def open(cls, folder: Path) -> "Text":
        path = folder / TOKENS
        tokens = np.asarray(np.memmap(path, np.int32, "c")) if path.stat().st_size else np.zeros(0, np.int32)
        return cls(json.loads((folder / WORDS).read_text()), tokens)

    def pieces(self, vocabulary: Sequence[str] | None = None) -> Iterator[np.ndarray]:
        """Runs of whole sentences, in the ids of another vocabulary if one is given."""
        ids, start = self.ids_in(vocabulary) if vocabulary else None, 0
        while start < len(self.tokens):
            end = min(start + PIECE, len(self.tokens))
            while self.tokens[end - 1] != END_ID:
                end += 1
            yield self.tokens[start:end] if ids is None else ids[self.tokens[start:end]]
            start = end

    def ids_in(self, vocabulary: Sequence[str]) -> np.ndarray:
        """For each of this text's words, its id there, or that of `<unk>`."""
        known = {word: number for number, word in enumerate(vocabulary)}
        return np.array([known.get(word, UNKNOWN_ID) for word in self.words], np.int32)

    def counts(self) -> np.ndarray:
        """[words]"""
        none = np.zeros(len(self.words), np.int64)
        return sum((np.bincount(piece, minlength=len(none)) for piece in self.pieces()), none)

    def spoken_words(self) -> int:
        return int(self.counts()[UNKNOWN_ID:].sum())

    def predicted_tokens(self) -> int:
        """The words, and the ends of sentences."""
        return int(self.counts()[END_ID:].sum())

    def where(self, chosen: np.ndarray, vocabulary: Sequence[str] | None = None) -> Iterator[np.ndarray]:
        """The pieces, with only the sentences that a mask chooses."""
        first = 0
        for piece in self.pieces(vocabulary):
            lengths = sentence_lengths(piece)
            yield piece[np.repeat(chosen[first : first + len(lengths)], lengths)]
            first += len(lengths)


def sentence_lengths(tokens: np.ndarray) -> np.ndarray:
    """START and END included."""
    return np.diff(np.flatnonzero(tokens == END_ID), prepend=-1)


class _Ids(dict[str, int]):
    def __init__(self) -> None:
        super().__init__(dict.fromkeys(EVENTS, _DROPPED) | {word: number for number, word in enumerate(SPECIAL_WORDS)})
        self.words = list(SPECIAL_WORDS)

    def __missing__(self, word: str) -> int:
        self[word] = len(self.words)
        self.words.append(word)
        return self[word]

    def encode(self, blocks: Iterable[str]) -> Iterator[np.ndarray]:
        for spellings, tokens in thread_map(split_words, blocks):
            ids = np.array([START_ID, END_ID, *map(self.__getitem__, spellings)], np.int32)[tokens]
            ids = ids[ids != _DROPPED]
            empty = np.flatnonzero((ids[:-1] == START_ID) & (ids[1:] == END_ID))
            yield np.delete(ids, np.r_[empty, empty + 1])
