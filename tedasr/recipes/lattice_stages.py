"""The lattices of rival words that sequence-discriminative training learns from."""

from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.text import Text
from tedasr.recipes.alignment_stages import Aligned, AlignmentSetup
from tedasr.recipes.cache import Artifact, File
from tedasr.recipes.graph_stages import compile_lm
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import load_for_search, load_usage
from tedasr.search.acoustic import Scorable
from tedasr.search.engine import DecodeOptions
from tedasr.search.lattice import Lattice
from tedasr.search.selection import choose_engine

LATTICES_IN_FILE = 32


@stage("train", version=1, spread=True)
def weak_lattices(
    run: Run, folder: Path, aligned: Aligned, model: File, usage: File, setup: AlignmentSetup, options: DecodeOptions
) -> None:
    """A unigram of the transcripts leaves the acoustic model many confusions to learn from."""
    speech, scorer = aligned.data.speech, load_for_search(model.path, run.device)
    text = Text.of(speech.sentences)
    unigram = train_kneser_ney(text, text.words, 1)
    graph, _ = compile_lm(unigram, setup.dictionary.lexicon, aligned.hmm(), load_usage(usage.path))
    engine = choose_engine(setup.engine, run.device)
    for number, shard in run.own(aligned.data.shards()):
        utterances = (Scorable(scorer, frames) for frames in shard.frames.to(run.device))
        decoded = engine.decode(graph, utterances, options)
        lattices = track(run.progress, f"{run.stage_name}, shard {number + 1}", decoded, len(shard.frames))
        for part in count():
            if not (some := list(islice(lattices, LATTICES_IN_FILE))):
                break
            arrays = {
                f"{i} {name}": np.asarray(value) for i, each in enumerate(some) for name, value in vars(each).items()
            }
            save_file(arrays, folder / f"{number:05}-{part:05}.safetensors")


def load_lattice(lattices: Artifact, shard: int, utterance: int) -> Lattice:
    part, index = divmod(utterance, LATTICES_IN_FILE)
    with safe_open(lattices.folder / f"{shard:05}-{part:05}.safetensors", "np") as file:
        columns: dict[str, Any] = {name: file.get_tensor(f"{index} {name}") for name in Lattice.__dataclass_fields__}
    return Lattice(**columns)
