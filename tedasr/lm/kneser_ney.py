"""Interpolated modified Kneser-Ney (Chen and Goodman). Text and counts lie on disk, and only the model in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from tedasr.lm.counting import Counts, count_shard, sort_with_ranks, word_ranges
from tedasr.lm.ngrams import NEVER, START_ID, NgramModel, find
from tedasr.lm.text import Text
from tedasr.threads import thread_map

FALLBACK_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])  # for a text too small to estimate them from
HIGHEST_CUTOFF = 1 << 12


class _Summary(NamedTuple):
    """Sums, so those of the shards add up."""

    preceded: np.ndarray  # [words]: how many different words came before each
    adjusted: np.ndarray  # [order - 1, 6]: the n-grams with each adjusted count
    raw: np.ndarray  # the n-grams of all orders with each count


class _Ngrams(NamedTuple):
    rows: np.ndarray
    log_probabilities: np.ndarray


def train_kneser_ney(
    texts: Text | Iterable[np.ndarray],
    vocabulary: list[str],
    order: int,
    max_ngrams: int | None = None,
    workshop: Path | None = None,
) -> NgramModel:
    """From a text, or pieces in the vocabulary's ids. The rarest n-grams are dropped until `max_ngrams` remain."""
    with tempfile.TemporaryDirectory(dir=workshop) as name:
        text = Text.write(vocabulary, texts.pieces(vocabulary) if isinstance(texts, Text) else texts, Path(name))
        if not len(text.tokens):
            raise ValueError("there is no text to count")
        word_counts = text.counts()
        if order == 1:
            return _unigrams(vocabulary, word_counts)
        shards = {Path(name, f"{shard.start}.safetensors"): shard for shard in word_ranges(word_counts)}

        def count(path: Path) -> _Summary:
            levels = count_shard(text.tokens, word_counts, shards[path], order)
            save_file({f"{n} {k}": v for n, level in enumerate(levels) for k, v in level._asdict().items()}, path)
            return _summarise(levels, len(vocabulary))

        summary = reduce(_added, thread_map(count, shards))
        model = _unigrams(vocabulary, summary.preceded)
        cutoff, unigrams = _cutoff(summary.raw, max_ngrams, len(vocabulary)), 10.0 ** model.trie.log_probabilities[1:]

        def estimate(path: Path) -> list[_Ngrams]:
            arrays = load_file(path)
            levels = [Counts(*(arrays[f"{n} {k}"] for k in Counts._fields)) for n in range(order - 1)]
            return list(_estimate(levels, summary, unigrams, cutoff))

        orders = list(zip(*thread_map(estimate, shards), strict=True))
    while orders:
        model = _extended(model, orders.pop(0))
    return model.normalise()


def _added(one: _Summary, other: _Summary) -> _Summary:
    return _Summary(*map(np.add, one, other))


def _extended(model: NgramModel, parts: tuple[_Ngrams, ...]) -> NgramModel:
    parents = np.concatenate(list(thread_map(lambda part: find(model.trie, part.rows[:, :-1]), parts)))
    words = np.concatenate([part.rows[:, -1] for part in parts])
    return model.extended(parents, words, np.concatenate([part.log_probabilities for part in parts]))


def _unigrams(vocabulary: list[str], counts: np.ndarray) -> NgramModel:
    """Below the unigrams, every word but START is as likely."""
    counts = np.r_[0, counts[1:]]
    kept = (counts - _discounts(np.bincount(counts.clip(max=5), minlength=6))[counts.clip(max=3)]) / counts.sum()
    logs = np.log10(kept + (1 - kept.sum()) / (len(vocabulary) - 1))
    logs[START_ID] = NEVER
    return NgramModel.of_unigrams(vocabulary, logs)


def _estimate(levels: list[Counts], summary: _Summary, lower: np.ndarray, cutoff: int) -> Iterator[_Ngrams]:
    """p(w | h) = (c(h w) - D) / c(h) + γ(h) p(w | h without its first word), where γ holds all that was taken."""
    rows = np.arange(len(lower), dtype=np.int32)[:, None]
    for level, counts, spectrum in zip(levels, _adjusted_counts(levels), summary.adjusted, strict=True):
        kept = level.counts > cutoff
        totals = np.bincount(level.histories, counts)[level.histories]
        own = kept * (counts - _discounts(spectrum)[counts.clip(max=3)]) / totals
        lower = own + (1 - np.bincount(level.histories, own))[level.histories] * lower[level.suffixes]
        rows = np.column_stack([level.first_words, rows.take(level.suffixes, axis=0)])
        chosen = sort_with_ranks(level.histories)[1]  # the trie is built faster from whole families
        chosen = chosen[kept[chosen]]
        yield _Ngrams(rows.take(chosen, axis=0), np.log10(lower[chosen]).astype(np.float32))


def _adjusted_counts(levels: list[Counts]) -> Iterator[np.ndarray]:
    """Below the highest order, an n-gram counts the words seen before it, unless it starts a sentence."""
    for level, longer in pairwise(levels):
        preceded = np.bincount(longer.suffixes, minlength=len(level.counts))
        yield np.where(level.first_words == START_ID, level.counts, preceded)
    yield levels[-1].counts


def _summarise(levels: list[Counts], words: int) -> _Summary:
    adjusted = [np.bincount(counts.clip(max=5), minlength=6) for counts in _adjusted_counts(levels)]
    raw = [np.bincount(level.counts.clip(max=HIGHEST_CUTOFF), minlength=HIGHEST_CUTOFF + 1) for level in levels]
    return _Summary(np.bincount(levels[0].suffixes, minlength=words), np.stack(adjusted), np.sum(raw, axis=0))


def _discounts(n: np.ndarray) -> np.ndarray:
    """Dₖ = k - (k + 1) Y nₖ₊₁ / nₖ with Y = n₁ / (n₁ + 2 n₂), for counts of 0, 1, 2 and more."""
    k = np.arange(1, 4)
    if not n[1:4].all():
        return FALLBACK_DISCOUNTS
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    return np.r_[0, discounts] if (discounts > 0).all() else FALLBACK_DISCOUNTS


def _cutoff(raw: np.ndarray, max_ngrams: int | None, words: int) -> int:
    """The count at or below which n-grams above the unigrams are dropped."""
    above = raw.sum() - raw.cumsum()
    return 0 if max_ngrams is None else int((above > max(max_ngrams - words, 0)).sum())
