"""The stages that train a GMM by maximum likelihood."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tedasr.features.frames import Frames
from tedasr.gmm.alignment import Aligner, Shard, equal_alignment
from tedasr.gmm.model import Gmm
from tedasr.gmm.training import EmSchedule, EmTraining
from tedasr.hmm.model import Hmm
from tedasr.hmm.topology import Topology
from tedasr.hmm.tree import monophone_tree
from tedasr.recipes.alignment_stages import Aligned, AlignmentSetup, save_alignments
from tedasr.recipes.feature_stages import TrainingSet
from tedasr.recipes.fitting import fit
from tedasr.recipes.run import Run, Snapshot, stage
from tedasr.recipes.system_files import GMM, save_gmm

FLAT_START_FRAMES = 100_000
LEAST_MONOPHONE_SECONDS = 1800  # the shortest utterances of a large corpus are too short to hold every phone


@stage("train", version=3, spread=True)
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
    by_length = sorted(data.speech.utterances, key=lambda utterance: (not utterance.words, utterance.seconds))
    enough = np.searchsorted(np.cumsum([utterance.seconds for utterance in by_length]), LEAST_MONOPHONE_SECONDS)
    chosen = by_length[: max(utterances, int(enough))]
    wanted, aligner = set(chosen), setup.aligner(run, data)
    frames = {u: x.clone() for shard in data.shards() for x, u in zip(shard.frames, shard.utterances) if u in wanted}
    halves = [Shard(Frames.pack([frames[u] for u in half]), half) for half in (chosen[::2], chosen[1::2]) if half]
    tree = monophone_tree(topology.lengths(len(aligner.lexicon.phones)))
    start = [(shard, equal_alignment(shard, aligner.lexicon, tree)) for shard in halves]
    save_alignments(run, [], _train(run, folder, data, Hmm.untrained(tree), start, aligner, schedule).hmm, folder)


@stage("train", version=3, spread=True)
def mixtures(run: Run, folder: Path, aligned: Aligned, setup: AlignmentSetup, schedule: EmSchedule) -> None:
    """EM on the whole set. It leaves its last alignment too."""
    aligner = setup.aligner(run, aligned.data)
    module = _train(run, folder, aligned.data, aligned.hmm(), aligned.shards(), aligner, schedule)
    save_alignments(run, module.alignments.items(), module.hmm, folder)


def _train(
    run: Run,
    folder: Path,
    data: TrainingSet,
    hmm: Hmm,
    aligned: Sequence[tuple[Shard, np.ndarray]],
    aligner: Aligner,
    schedule: EmSchedule,
) -> EmTraining:
    flat = Gmm.flat(hmm.tree.num_states, aligned[0][0].frames.values[:FLAT_START_FRAMES])
    module = EmTraining(hmm, flat, aligned, aligner, schedule)
    fit(run, module, schedule.iterations, snapshot=lambda: Snapshot(data.files, module.hmm, module.gmm))
    if run.ranks.leads:
        save_gmm(module.gmm, folder / GMM)
    return module
