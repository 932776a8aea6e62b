"""Train a system that ships in the package:  python -m scripts.make_starter NAME TRAIN_CLEAN_5 DEV BOOKS WORK"""

import argparse
import re
from pathlib import Path

import numpy as np
import wordfreq

from tedasr.cli.main import run
from tedasr.lm.arpa_writing import write_arpa
from tedasr.lm.interpolation import interpolate
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.ngrams import NEVER, SPECIAL_WORDS, NgramModel
from tedasr.lm.pruning import prune
from tedasr.lm.text import Text
from tedasr.lm.vocabulary import respelt_text, total_counts
from tedasr.recipes.cache import build_once
from tedasr.recipes.packing import pack
from tedasr.recipes.starter import STARTERS
from tedasr.text.lexicon import cmudict_path, read_lexicon
from tedasr.text.normalisation import spoken_words
from tedasr.text.sentences import spoken_blocks

LISTED_WORDS, LISTED_WITHOUT_PRONUNCIATION = 45_000, 25_000  # ranks in the frequency list
LEAST_IN_BOOKS = 5
LIST_WEIGHT = 0.3
NGRAMS = 900_000
MODELS = {
    "starter": ["model=hybrid", "model.network.augmentation.noisy_copies=2", "model.gmm_share=0"],
    "starter_encoder": ["encoder=whisper"],
}


def todays_words(known: set[str]) -> NgramModel:
    """A unigram, without what is never said as it is written."""
    ranked = list(wordfreq.get_frequency_dict("en").items())[:LISTED_WORDS]
    chances = {
        word: chance
        for rank, (word, chance) in enumerate(ranked)
        if re.fullmatch("[a-z]+('[a-z]+)?", word) and spoken_words(word) == [word]
        if word in known or (rank < LISTED_WITHOUT_PRONUNCIATION and len(word) > 4)
    }
    logs = np.log10(np.array(list(chances.values())) / sum(chances.values()))
    return NgramModel.of_unigrams([*SPECIAL_WORDS, *chances], np.r_[np.full(len(SPECIAL_WORDS), NEVER), logs])


def write_language_model(books: Path, folder: Path) -> None:
    known = set(read_lexicon(cmudict_path()).entries)
    text, listed = respelt_text(Text.encode(spoken_blocks(books), folder), known), todays_words(known)
    used = [word for word, count in total_counts([text]).most_common() if count >= LEAST_IN_BOOKS and word in known]
    trigram = train_kneser_ney(text, list(dict.fromkeys([*SPECIAL_WORDS, *used, *listed.vocabulary])), 3)
    write_arpa(prune(interpolate([trigram, listed], [1 - LIST_WEIGHT, LIST_WEIGHT]), NGRAMS), folder / "lm.arpa")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MODELS)
    for name in ("train", "dev", "books", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("settings", nargs="*", help="more keys for `tedasr train`")
    paths = parser.parse_args()
    build_once(paths.work / "lm", lambda folder: write_language_model(paths.books, folder))
    data = ["data=custom", f"data.train={paths.train}", f"data.dev={paths.dev}", f"data.test={paths.dev}"]
    model = [*MODELS[paths.name], "model.network.sequence.averaging=0", f"lm.arpa={paths.work / 'lm/lm.arpa'}"]
    run("train", [*data, *model, f"out={paths.work}", *paths.settings])
    pack(paths.work / "system", STARTERS[paths.name])


if __name__ == "__main__":
    main()
