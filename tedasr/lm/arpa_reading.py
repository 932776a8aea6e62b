"""Reading ARPA files, as any toolkit writes them."""

import itertools
import re
from array import array
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tedasr.errors import InputError
from tedasr.lm.ngrams import END, NEVER, SPECIAL_WORDS, START, NgramModel, find
from tedasr.text.files import read_blocks, read_lines

_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)", re.IGNORECASE)
_FIELD = re.compile(r"\S+", re.ASCII)  # a word from the web may hold a no-break space


class _Section(NamedTuple):
    words: np.ndarray  # [n-grams, order]
    log_probabilities: np.ndarray
    log_backoffs: np.ndarray


def read_arpa(path: Path) -> NgramModel:
    lines = read_lines(path)
    marks = [(index, line.strip().lower()) for index, line in enumerate(lines) if "\\" in line[:4]]
    marks = [(index, line) for index, line in marks if line.startswith("\\")]
    if not marks or marks[0][1] != "\\data\\":
        raise InputError(f"{path} has no '\\data\\' line, so it is not an ARPA model. For text, use lm.text.")
    if marks[-1][1] != "\\end\\":
        raise InputError.at(path, len(lines), "the model stops before its '\\end\\' line. Copy the file again, whole.")
    counts = [int(match[2]) for line in lines[marks[0][0] : marks[1][0]] if (match := _COUNT.match(line.strip()))]
    ids: dict[str, int] = {}
    orders = []
    for order, ((index, title), (end, _)) in enumerate(itertools.pairwise(marks[1:]), 1):
        if title != f"\\{order}-grams:" or order > len(counts):
            raise InputError.at(path, index + 1, f"'{title}' is not the section that the header promises. Mend it.")
        orders.append(_read_section(path, lines, range(index + 1, end), order, ids))
    for order, count in enumerate(counts, 1):
        if count != (found := len(orders[order - 1].words) if order <= len(orders) else 0):
            problem = f"the header promises {count} {order}-grams, but there are {found}."
            raise InputError.at(path, marks[0][0] + 1 + order, f"{problem} Mend the count, or copy the file again.")
    spelt = [word.lower() if word.lower() in SPECIAL_WORDS and word.lower() not in ids else word for word in ids]
    if START not in spelt or END not in spelt:
        raise InputError(f"{path} lacks the 1-gram {START} or {END}. Train the model with sentence marks.")
    numbers = {word: number for number, word in enumerate(dict.fromkeys([*SPECIAL_WORDS, *spelt]))}
    renumbered = np.array([numbers[word] for word in spelt], np.int32)
    return _assemble(list(numbers), [section._replace(words=renumbered[section.words]) for section in orders])


def promised_counts(path: Path) -> list[int]:
    """Of each order, from the header alone."""
    return [int(match[2]) for match in _COUNT.finditer(next(read_blocks(path), "").lower().partition("\\1-grams:")[0])]


def _read_section(path: Path, lines: list[str], span: range, order: int, ids: dict[str, int]) -> _Section:
    """Unigrams give the words their `ids`."""
    words, probabilities, backoffs, numbers = array("i"), array("f"), array("f"), array("i")
    for index in span:
        line = lines[index]
        if not (fields := line.split() if line.isascii() else _FIELD.findall(line)) or fields[0][0] == "#":
            continue
        try:
            if not order < len(fields) <= order + 2:
                raise ValueError
            probabilities.append(float(fields[0]))
            backoffs.append(float(fields[-1]) if len(fields) > order + 1 else 0)
            if order == 1:
                ids.setdefault(fields[1], len(ids))
            words.extend([ids[word] for word in fields[1 : order + 1]])
            numbers.append(index + 1)
        except ValueError:
            form = f"a log-probability, {order} word{'s' * (order > 1)} and, if it has one, a back-off weight"
            raise InputError.at(path, index + 1, f"this is not a {order}-gram. Write {form}.") from None
        except KeyError as error:
            raise InputError.at(path, index + 1, f"{error} is not among the 1-grams. Add it there.") from None
    ngrams = _Section(np.array(words).reshape(-1, order), np.maximum(probabilities, NEVER), np.maximum(backoffs, NEVER))
    # Some toolkits round a certainty to just above zero.
    if (wrong := ~((ngrams.log_probabilities < 1e-3) & np.isfinite(ngrams.log_backoffs))).any():
        raise InputError.at(path, numbers[wrong.argmax()], "this is no log-probability. Write a number of at most 0.")
    ngrams.log_probabilities.clip(max=0, out=ngrams.log_probabilities)
    ranks = np.lexsort(ngrams.words.T[::-1])
    if (repeats := (np.diff(ngrams.words[ranks], axis=0) == 0).all(axis=1)).any():
        raise InputError.at(path, numbers[ranks[repeats.argmax() + 1]], f"this {order}-gram came before. Remove one.")
    return ngrams


def _assemble(vocabulary: list[str], sections: list[_Section]) -> NgramModel:
    """The shorter n-grams that pruning left out are added, at the probabilities that they had by backing off."""
    needed = [sections[-1].words]
    for section in sections[-2:0:-1]:
        needed.insert(0, _distinct_rows(np.concatenate([section.words, needed[0][:, :-1], needed[0][:, 1:]])))
    model = NgramModel.of_unigrams(vocabulary, np.full(len(vocabulary), NEVER))
    for order, section in enumerate(sections, 1):
        if order > 1:
            rows = needed[order - 2]
            model = model.extended(find(model.trie, rows[:, :-1]), rows[:, -1].copy(), np.zeros(len(rows), np.float32))
            trie, level = model.trie, model.levels()[-1]
            backoffs = trie.log_backoffs[model.parents()[level]]
            trie.log_probabilities[level] = backoffs + trie.log_probabilities[trie.suffixes[level]]
        nodes = find(model.trie, section.words)
        model.trie.log_probabilities[nodes] = section.log_probabilities
        model.trie.log_backoffs[nodes] = section.log_backoffs if order < len(sections) else 0
    return model


def _distinct_rows(rows: np.ndarray) -> np.ndarray:
    rows = rows[np.lexsort(rows.T[::-1])]
    return rows[np.diff(rows, axis=0, prepend=-1).any(axis=1)]
