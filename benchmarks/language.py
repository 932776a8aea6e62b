"""The language tools alone, and KenLM's `lmplz`."""

import lzma
import random
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import kenlm
import numpy as np

from benchmarks.bench import Bench, Figures
from benchmarks.commands import measure
from tedasr.corpus.reading import read_corpus
from tedasr.g2p.model import train_g2p
from tedasr.lm.interpolation import best_weights, interpolate, perplexity, word_probabilities
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.selection import cross_entropy_differences, mixed_perplexity, select
from tedasr.lm.text import Text, sentence_lengths
from tedasr.lm.vocabulary import choose_vocabulary
from tedasr.text.lexicon import cmudict_path, read_lexicon
from tedasr.text.sentences import spoken_blocks

HELD_OUT_LINES = 20_000  # from the end of TED's text, which is some ninety talks; half tune, and half measure


def kneser_ney(bench: Bench) -> Figures:
    dev = [" ".join(each.words or ()) for each in read_corpus(bench.corpora.data / "librispeech/dev").utterances]
    with bench.scratch() as folder:
        return _kneser_ney(bench.corpora.books, dev, bench.lmplz, folder)


def mixing(bench: Bench) -> Figures:
    with bench.scratch() as folder:
        return _mixing(bench.corpora.books, bench.corpora.data / "text/ted-transcripts.txt.xz", folder)


def _kneser_ney(books: Path, dev: list[str], lmplz: str, folder: Path) -> Figures:
    """From plain text to an ARPA file, as whole processes, and then kenlm's perplexity of dev under each file."""
    text, figures = folder / "books.txt", dict[str, float]()
    text.write_bytes(lzma.decompress(books.read_bytes()))
    (folder / "small.txt").write_text("one two\n")
    measure([sys.executable, "-m", "benchmarks.estimate_ngrams", folder / "small.txt", 4, folder / "lm"])  # compiles
    for order in (3, 4):
        settings = ["-o", str(order), "-S", "2G", "-T", str(folder)]
        commands: dict[str, list[object]] = {
            "tedasr": [sys.executable, "-m", "benchmarks.estimate_ngrams", text, order, folder / "lm"],
            "lmplz": [*shlex.split(lmplz), *settings, "--text", text, "--arpa", folder / "lm"],
        }
        for name, command in commands.items():
            measured, model = measure(command), kenlm.Model(str(folder / "lm"))
            logs = [log for line in dev for log, _, unknown in model.full_scores(line) if not unknown]
            costs = {"seconds": measured.seconds, "GB": measured.gigabytes, "perplexity": 10 ** -float(np.mean(logs))}
            figures |= {f"{order}-gram, {name}, {what}": figure for what, figure in costs.items()}
            (folder / "lm").unlink()
    return figures


def g2p(bench: Bench) -> Figures:
    """A random tenth of CMUdict's words is held out. A word is right if it gets any one of its pronunciations."""
    entries = read_lexicon(cmudict_path()).entries
    held_out = random.Random(0).sample(sorted(entries), len(entries) // 10)
    train_g2p({word: entries[word] for word in held_out[:100]}).pronounce(["compile"])
    start = time.perf_counter()
    model = train_g2p({word: entries[word] for word in sorted(entries.keys() - set(held_out))})
    trained = time.perf_counter()
    guesses = model.pronounce(held_out)
    seconds = time.perf_counter() - trained
    wrong = [not guess or guess[0] not in entries[word] for word, guess in zip(held_out, guesses, strict=True)]
    return {
        "word error": 100 * float(np.mean(wrong)),
        "words a second": len(wrong) / seconds,
        "training seconds": trained - start,
    }


def _mixing(books_file: Path, ted_file: Path, folder: Path) -> Figures:
    """Trigrams of the books and of TED's text, on TED talks that neither holds."""
    lines = lzma.decompress(ted_file.read_bytes()).splitlines(keepends=True)
    parts = {
        "ted": lines[:-HELD_OUT_LINES],
        "dev": lines[-HELD_OUT_LINES : -HELD_OUT_LINES // 2],
        "test": lines[-HELD_OUT_LINES // 2 :],
    }
    for name, part in parts.items():
        (folder / f"{name}.txt").write_bytes(b"".join(part))
    books, ted, dev, test = _encoded([books_file, *(folder / f"{name}.txt" for name in parts)], folder)
    words = choose_vocabulary([books, ted], read_lexicon(cmudict_path()).entries, str.isascii, 20_000)
    models = [train_kneser_ney(text, words, 3) for text in (books, ted)]
    mixed = interpolate(models, best_weights(word_probabilities(models, dev)).tolist())
    alone = word_probabilities([*models, mixed], test)
    figures = dict(zip(("books", "TED", "interpolated"), map(perplexity, alone), strict=True))

    chosen = select([ted], books, words, dev).chosen
    lengths = np.concatenate([sentence_lengths(piece) for piece in books.pieces()])
    figures["per cent of the books selected"] = 100 * lengths[chosen].sum() / lengths.sum()
    ranks, order = (
        np.argsort(cross_entropy_differences([ted], books)),
        np.random.default_rng(0).permutation(len(chosen)),
    )
    for size, tokens in (("the chosen size", lengths[chosen].sum()), ("an eighth", lengths.sum() / 8)):
        for name, sequence in (("selected", ranks), ("random", order)):
            mask = np.isin(np.arange(len(chosen)), sequence[lengths[sequence].cumsum() <= tokens])
            model = train_kneser_ney(books.where(mask, words), words, 3)
            figures[f"{name} books at {size}, alone"] = perplexity(word_probabilities([model], test))
            figures[f"{name} books at {size}, with TED"] = mixed_perplexity(models[1], books, mask, test)
    return figures


def _encoded(paths: list[Path], folder: Path) -> Iterator[Text]:
    for number, path in enumerate(paths):
        (folder / str(number)).mkdir()
        yield Text.encode(spoken_blocks(path), folder / str(number))
