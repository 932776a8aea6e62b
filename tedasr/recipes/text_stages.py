"""The stages that read language-model text, choose its vocabulary and select its sentences."""

import json
from dataclasses import dataclass
from pathlib import Path

from tedasr.errors import InputError
from tedasr.g2p.model import in_letters
from tedasr.lm.selection import select
from tedasr.lm.text import Text
from tedasr.lm.vocabulary import choose_vocabulary, respelt_text
from tedasr.recipes.cache import Artifact
from tedasr.recipes.dictionary import Dictionary
from tedasr.recipes.run import FIGURES, Run, stage
from tedasr.recipes.sources import Material, SourceFile, Speech
from tedasr.text.sentences import spoken_blocks

VOCABULARY = "vocabulary.json"


@dataclass(frozen=True)
class Texts:
    """Encoded texts, and the stage that chose the words of them that count."""

    stages: list[Artifact]
    chosen: Artifact

    def open(self) -> list[Text]:
        return [Text.open(text.folder) for text in self.stages]

    def vocabulary(self) -> list[str]:
        return list(json.loads((self.chosen.folder / VOCABULARY).read_text()))


@stage("lm", version=2)
def encode(run: Run, folder: Path, source: SourceFile | Material, dictionary: Dictionary) -> None:
    blocks = (
        spoken_blocks(source.path) if isinstance(source, SourceFile) else ["\n".join(map(" ".join, source.sentences))]
    )
    text = respelt_text(Text.encode(blocks, folder), dictionary.lexicon.entries)
    text.write_words(folder)
    if isinstance(source, SourceFile) and not text.spoken_words():
        raise InputError(f"{source.path} holds no words. Give a file of text.")
    if isinstance(source, SourceFile) and not any(word in dictionary.lexicon.entries for word in text.words):
        raise InputError(f"No word of {source.path} is in {dictionary.path}. Give both in the same language.")


@stage("lm", version=1)
def vocabulary(run: Run, folder: Path, texts: list[Artifact], dictionary: Dictionary, new_words: int) -> None:
    entries, opened = dictionary.lexicon.entries, [Text.open(text.folder) for text in texts]
    alphabet = set("".join(entries))
    words = choose_vocabulary(opened, entries, lambda word: bool(in_letters(word, alphabet)), new_words)
    (folder / VOCABULARY).write_text(json.dumps(words))


@stage("lm", version=1)
def selected(run: Run, folder: Path, own: Texts, other: Artifact, dev: Speech) -> None:
    text = Text.open(other.folder)
    selection = select(own.open(), text, own.vocabulary(), Text.of(dev.sentences), folder)
    Text.write(text.words, text.where(selection.chosen), folder)
    figures = {"words_before_selection": text.spoken_words(), "threshold": round(selection.threshold, 3)}
    (folder / FIGURES).write_text(json.dumps(figures))
