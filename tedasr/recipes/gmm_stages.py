"""The stages that train and apply an HMM-GMM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from tedasr.errors import InputError
from tedasr.features.frames import Frames
from tedasr.gmm.alignment import Aligner, Shard, equal_alignment
from tedasr.gmm.model import Gmm
from tedasr.gmm.training import EmSchedule, EmTraining
from tedasr.hmm.clustering import grow_tree
from tedasr.hmm.contexts import UNALIGNED, convert_alignment
from tedasr.hmm.model import Hmm
from tedasr.hmm.moments import gather_moments
from tedasr.hmm.topology import Topology
from tedasr.hmm.tree import Tree, monophone_tree
from tedasr.recipes import system_files
from tedasr.recipes.cache import Artifact
from tedasr.recipes.feature_stages import TrainingSet
from tedasr.recipes.fitting import fit
from tedasr.recipes.language import Dictionary
from tedasr.recipes.run import Run, stage
from tedasr.search.engine import AlignOptions
from tedasr.search.selection import EngineName, choose_engine

FLAT_START_FRAMES = 100_000


@dataclass(frozen=True)
class AlignmentSetup:
    dictionary: Dictionary
    options: AlignOptions
    engine: EngineName

    def aligner(self, run: Run, data: TrainingSet) -> Aligner:
        lexicon = self.dictionary.lexicon.restricted(chain.from_iterable(data.speech.sentences))
        return Aligner(choose_engine(self.engine, run.device), lexicon, self.options, run.device)


@stage("train", version=1)
def monophones(
    run: Run,
    folder: Path,
    data: TrainingSet,
    setup: AlignmentSetup,
    topology: Topology,
    utterances: int,
    schedule: EmSchedule,
) -> None:
    """From a flat start, on the shortest utterances: equal alignment is least wrong there."""
    everything = (pair for shard in data.shards() for pair in zip(shard.frames, shard.utterances, strict=True))
    shortest = sorted(everything, key=lambda pair: (not pair[1].words, len(pair[0])))[:utterances]
    shard = Shard(Frames.pack([frames for frames, _ in shortest]), [utterance for _, utterance in shortest])
    aligner = setup.aligner(run, data)
    tree = monophone_tree(topology.lengths(len(aligner.lexicon.phones)))
    _train(run, folder, data, tree, [shard], [equal_alignment(shard, aligner.lexicon, tree)], aligner, schedule)


@stage("train", version=1)
def triphones(
    run: Run,
    folder: Path,
    data: TrainingSet,
    setup: AlignmentSetup,
    alignment: Artifact,
    states: int,
    frames_per_state: int,
    schedule: EmSchedule,
) -> None:
    """A new tree and its mixtures, from the alignment of an earlier model."""
    shards, old = data.shards(), system_files.load_hmm(alignment.folder).tree
    aligned = list(zip((shard.frames for shard in shards), load_alignments(alignment), strict=True))
    tree = grow_tree(gather_moments(old, aligned), old.lengths, states, frames_per_state)
    converted = [convert_alignment(path, frames.offsets, old, tree) for frames, path in aligned]
    _train(run, folder, data, tree, shards, converted, setup.aligner(run, data), schedule)


def _train(
    run: Run,
    folder: Path,
    data: TrainingSet,
    tree: Tree,
    shards: Sequence[Shard],
    alignments: Sequence[np.ndarray],
    aligner: Aligner,
    schedule: EmSchedule,
) -> None:
    flat = Gmm.flat(tree.num_states, shards[0].frames.values[:FLAT_START_FRAMES])
    module = EmTraining(Hmm.untrained(tree), flat, shards, alignments, aligner, schedule)
    fit(run, module, schedule.iterations, snapshot=lambda: (data.chain(run.device), module.hmm, module.gmm))
    system_files.save_hmm(module.hmm, folder)
    system_files.save_gmm(module.gmm, folder)


@stage("train", version=1)
def align(run: Run, folder: Path, data: TrainingSet, setup: AlignmentSetup, model: Artifact) -> None:
    hmm, aligner = system_files.load_hmm(model.folder), setup.aligner(run, data)
    scorer = system_files.load_acoustic_model(model.folder, run.device)
    system_files.save_hmm(hmm, folder)
    aligned = 0
    with run.progress(run.stage_name, len(data.speech.utterances)) as advance:
        for number, shard in enumerate(data.shards()):
            paths = []
            for path in aligner.align(shard, hmm, scorer):
                paths.append(path)
                aligned += path[0] != UNALIGNED
                advance(1)
            np.save(folder / f"alignment-{number:05}.npy", np.concatenate(paths))
    if aligned < 2:
        raise InputError("Almost no utterance aligns with its transcript. Check that they belong to the audio.")


def load_alignments(alignment: Artifact) -> Iterator[np.ndarray]:
    return (np.load(path, mmap_mode="c") for path in sorted(alignment.folder.glob("alignment-*.npy")))
