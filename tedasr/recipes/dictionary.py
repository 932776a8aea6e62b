"""The lexicon of a run, and the stages that add the words that it lacks."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tedasr.g2p.completion import pronounce_missing
from tedasr.g2p.model import G2p, train_g2p
from tedasr.lm.ngrams import SPECIAL_WORDS
from tedasr.lm.storage import load_ngrams, save_ngrams
from tedasr.recipes.cache import Artifact, fingerprint
from tedasr.recipes.run import Run, stage
from tedasr.recipes.sources import SourceFile
from tedasr.text.lexicon import Lexicon, Pronunciation, read_lexicon
from tedasr.text.words import MARKS

G2P, PRONUNCIATIONS = "g2p.safetensors", "pronunciations.json"


@dataclass(frozen=True)
class Dictionary:
    path: Path  # of the file that it began as
    key: str
    lexicon: Lexicon

    @classmethod
    def read(cls, file: SourceFile) -> "Dictionary":
        return cls(file.path, file.key, read_lexicon(file.path))

    def plus(self, added: Mapping[str, Sequence[Pronunciation]]) -> "Dictionary":
        """A known word keeps its pronunciations, in their places."""
        entries = self.lexicon.entries
        new = {word: list(dict.fromkeys([*entries.get(word, ()), *more])) for word, more in added.items() if more}
        if not new:
            return self
        return replace(self, key=fingerprint(self.key, new), lexicon=Lexicon({**entries, **new}, self.lexicon.phones))

    def lacks(self, words: Iterable[str]) -> list[str]:
        return sorted(set(words).difference(self.lexicon.entries) - {*SPECIAL_WORDS, *MARKS})


def completed(run: Run, name: str, dictionary: Dictionary, words: Iterable[str], teacher: Dictionary) -> Dictionary:
    """With pronunciations for the words that it lacks, by a model of the `teacher`, which is trained only if needed."""
    if not (missing := dictionary.lacks(words)):
        return dictionary
    found = json.loads(
        (pronounce(run, name, g2p(run, "g2p", teacher), teacher, missing).folder / PRONUNCIATIONS).read_text()
    )
    return dictionary.plus({word: list(map(tuple, variants)) for word, variants in found.items()})


def load_g2p(model: Artifact) -> G2p:
    return G2p(load_ngrams(model.folder / G2P))


@stage("lm", version=1)
def g2p(run: Run, folder: Path, teacher: Dictionary) -> None:
    save_ngrams(train_g2p(teacher.lexicon.entries).ngrams, folder / G2P)


@stage("lm", version=1)
def pronounce(run: Run, folder: Path, model: Artifact, teacher: Dictionary, words: list[str]) -> None:
    found = pronounce_missing(words, teacher.lexicon.entries, load_g2p(model))
    (folder / PRONUNCIATIONS).write_text(json.dumps(found))
