"""The ARPA text format."""

import itertools
import re
from array import array
from pathlib import Path

import numpy as np

from tedasr.errors import InputError
from tedasr.lm.ngrams import END, NEVER, START, NgramModel, Ngrams, with_gaps_filled
from tedasr.text.files import read_lines
from tedasr.text.words import UNKNOWN

_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")
_FIELD = re.compile(r"\S+", re.ASCII)  # a word from the web may hold a no-break space
_MARKS = (START, END, UNKNOWN)


def read_arpa(path: Path) -> NgramModel:
    lines = read_lines(path)
    marks = [(index, line.strip()) for index, line in enumerate(lines) if "\\" in line[:4]]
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
    vocabulary = [word.lower() if word.lower() in _MARKS and word.lower() not in ids else word for word in ids]
    if START not in vocabulary or END not in vocabulary:
        raise InputError(f"{path} lacks the 1-gram {START} or {END}. Train the model with sentence marks.")
    return NgramModel(vocabulary, with_gaps_filled(orders))


def _read_section(path: Path, lines: list[str], span: range, order: int, ids: dict[str, int]) -> Ngrams:
    """Unigrams give the words their `ids`."""
    words, probabilities, backoffs, numbers = array("i"), array("f"), array("f"), array("i")
    for index in span:
        line = lines[index]
        if not (fields := line.split() if line.isascii() else _FIELD.findall(line)):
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
    ngrams = Ngrams(np.array(words).reshape(-1, order), np.maximum(probabilities, NEVER), np.maximum(backoffs, NEVER))
    # Some toolkits round a certainty to just above zero.
    if (wrong := ~((ngrams.log_probabilities < 1e-3) & np.isfinite(ngrams.log_backoffs))).any():
        raise InputError.at(path, numbers[wrong.argmax()], "this is no log-probability. Write a number of at most 0.")
    ngrams.log_probabilities.clip(max=0, out=ngrams.log_probabilities)
    ranks = np.lexsort(ngrams.words.T[::-1])
    ngrams = ngrams.take(ranks)
    if (repeats := (ngrams.words[1:] == ngrams.words[:-1]).all(axis=1)).any():
        raise InputError.at(path, numbers[ranks[repeats.argmax() + 1]], f"this {order}-gram came before. Remove one.")
    return ngrams


def write_arpa(model: NgramModel, path: Path) -> None:
    """In the strict form that kenlm reads, which needs a section of 2-grams even if it is empty."""
    vocabulary = np.array(model.vocabulary, object)
    counts = [len(ngrams.words) for ngrams in model.orders] + [0] * (len(model.orders) == 1)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n" + "".join(f"ngram {order}={count}\n" for order, count in enumerate(counts, 1)))
        for order, ngrams in enumerate(model.orders, 1):
            file.write(f"\n\\{order}-grams:\n")
            columns = [ngrams.log_probabilities.tolist(), *vocabulary[ngrams.words.T]]
            columns += [ngrams.log_backoffs.tolist()] * (order < len(model.orders))
            form = "%.7g\t" + " ".join(["%s"] * order) + "\t%.7g" * (order < len(model.orders)) + "\n"
            file.writelines(map(form.__mod__, zip(*columns, strict=True)))
        file.write("\n\\2-grams:\n" * (len(model.orders) == 1) + "\n\\end\\\n")
