"""What the recurrent model is told of each word beside the word itself: its stem, its suffix and its class."""

from collections import Counter

import numpy as np
import torch

from tedasr.lm.text import Text

SUFFIXES, LONGEST_SUFFIX, SHORTEST_STEM = 40, 4, 3
CLASSES, CONTEXT_WORDS, CLUSTERING_ROUNDS = 200, 200, 15


def stems_and_suffixes(words: list[str]) -> list[tuple[str, str]]:
    """The suffixes are the endings that most often turn one word into another, so any language serves.

    >>> stems_and_suffixes(["walk", "walked", "bake", "baked", "baking", "walking", "sing"])
    [('walk', ''), ('walk', 'ed'), ('bake', ''), ('bake', 'ed'), ('bake', 'ing'), ('walk', 'ing'), ('sing', '')]
    """
    known = set(words)
    sizes = range(LONGEST_SUFFIX, 0, -1)
    cuts = {word: [(word[:-n], word[-n:]) for n in sizes if len(word) - n >= SHORTEST_STEM] for word in words}
    endings = Counter(suffix for word in words for stem, suffix in cuts[word] if stem in known)
    suffixes = dict(endings.most_common(SUFFIXES))

    def analysis(word: str) -> tuple[str, str]:
        stems = (
            (form, end)
            for stem, end in cuts[word]
            if end in suffixes
            for form in (stem, f"{stem}e", stem[:-1] * (stem[-1] == stem[-2]))
        )
        return next(((stem, suffix) for stem, suffix in stems if stem in known and stem != word), (word, ""))

    return list(map(analysis, words))


def word_classes(texts: list[Text], vocabulary: list[str]) -> np.ndarray:
    """k-means on how often each word has each of the commonest words before it, and after it."""
    size, context = len(vocabulary), min(CONTEXT_WORDS, len(vocabulary))
    counts = np.zeros((2, size * context), np.float32)
    for piece in (piece for text in texts for piece in text.pieces(vocabulary)):
        for side, (word, beside) in enumerate([(piece[1:], piece[:-1]), (piece[:-1], piece[1:])]):
            counts[side] += np.bincount((word * np.int64(context) + beside)[beside < context], minlength=size * context)
    sides = torch.nn.functional.normalize(torch.from_numpy(counts).view(2, size, context).sqrt(), dim=2)
    profiles = torch.cat(list(sides), dim=1)
    centres = profiles[np.unique(np.geomspace(1, size, CLASSES).astype(int)) - 1]
    for _ in range(CLUSTERING_ROUNDS):
        classes = (profiles @ centres.T).argmax(1)
        centres = torch.nn.functional.normalize(torch.zeros_like(centres).index_add(0, classes, profiles))
    return classes.numpy()


def word_factors(texts: list[Text], vocabulary: list[str], own_rows: int, factored: bool) -> torch.Tensor:
    """[words, factors]: rows of one table of embeddings. Words and stems past the first `own_rows` share one each."""
    columns = [np.arange(len(vocabulary)).clip(max=own_rows)]
    if factored:
        for names in zip(*stems_and_suffixes(vocabulary), strict=True):
            numbers: dict[str, int] = {}
            columns.append(np.array([numbers.setdefault(name, len(numbers)) for name in names]).clip(max=own_rows))
        columns.append(word_classes(texts, vocabulary))
    factors = np.column_stack(columns)
    return torch.from_numpy(factors + np.r_[0, (factors.max(0) + 1).cumsum()[:-1]])
