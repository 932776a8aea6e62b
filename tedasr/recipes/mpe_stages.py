"""The stages of minimum phone error training."""

from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from tedasr.gmm.mpe import MpeOptions, MpeShard, MpeTraining
from tedasr.lm.kneser_ney import train_kneser_ney
from tedasr.lm.text import Text
from tedasr.recipes.alignment_stages import Aligned, AlignmentSetup
from tedasr.recipes.cache import Artifact, File
from tedasr.recipes.evaluation_stages import Trial
from tedasr.recipes.fitting import fit
from tedasr.recipes.graph_stages import compile_lm
from tedasr.recipes.progress import track
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import GMM, for_search, load_gmm, load_gmm_for_search, load_usage, save_gmm
from tedasr.search.acoustic import Scorable
from tedasr.search.engine import DecodeOptions
from tedasr.search.lattice import Lattice
from tedasr.search.selection import choose_engine

LATTICES_IN_FILE = 32


@stage("train", version=1)
def weak_lattices(
    run: Run, folder: Path, aligned: Aligned, model: File, usage: File, setup: AlignmentSetup, options: DecodeOptions
) -> None:
    """A unigram of the transcripts leaves the acoustic model many confusions to learn from."""
    speech, gmm = aligned.data.speech, load_gmm_for_search(model.path, run.device)
    text = Text.of(speech.sentences)
    unigram = train_kneser_ney(text, text.words, 1)
    graph, _ = compile_lm(unigram, setup.dictionary.lexicon, aligned.hmm(), load_usage(usage.path))
    for number, shard in enumerate(aligned.data.shards()):
        utterances = (Scorable(gmm, frames) for frames in shard.frames.to(run.device))
        decoded = choose_engine(setup.engine, run.device).decode(graph, utterances, options)
        lattices = track(run.progress, f"{run.stage_name}, shard {number + 1}", decoded, len(shard.frames))
        for part in count():
            if not (some := list(islice(lattices, LATTICES_IN_FILE))):
                break
            arrays = {
                f"{i} {name}": np.asarray(value) for i, each in enumerate(some) for name, value in vars(each).items()
            }
            save_file(arrays, folder / f"{number:05}-{part:05}.safetensors")


def _load_lattices(lattices: Artifact, shard: int) -> Iterator[Lattice]:
    names = list(Lattice.__dataclass_fields__)
    for arrays in map(load_file, sorted(lattices.folder.glob(f"{shard:05}-*"))):
        for i in range(len(arrays) // len(names)):
            columns: dict[str, Any] = {name: arrays[f"{i} {name}"] for name in names}
            yield Lattice(**columns)


@stage("train", version=2)
def minimum_phone_error(
    run: Run, folder: Path, aligned: Aligned, start: File, lattices: Artifact, options: MpeOptions, dev: Trial
) -> None:
    """The iteration is chosen on dev, which is adapted once and searched by each model.

    Rescoring one search's lattices would favour the model whose alignments they hold.
    """
    judge = dev.judge(run)
    shards = [
        MpeShard(shard.frames, path, partial(_load_lattices, lattices, number))
        for number, (shard, path) in enumerate(aligned.shards())
    ]
    module = MpeTraining(
        load_gmm(start.path, run.device), aligned.hmm().tree, shards, options, lambda gmm: judge(for_search(gmm))
    )
    fit(run, module, options.iterations)
    save_gmm(module.best, folder / GMM)
