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
from tedasr.recipes.cache import File
from tedasr.recipes.feature_stages import TrainingSet
from tedasr.recipes.fitting import fit
from tedasr.recipes.run import Run, Snapshot, stage
from tedasr.recipes.system_files import GMM, HMM, load_gmm, save_gmm, save_hmm

FLAT_START_FRAMES = 100_000
LEAST_MONOPHONE_SECONDS = 1800  # the shortest utterances of a large corpus are too short to hold every phone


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
    by_length = sorted(everything, key=lambda pair: (not pair[1].words, len(pair[0])))
    enough = np.searchsorted(np.cumsum([utterance.seconds for _, utterance in by_length]), LEAST_MONOPHONE_SECONDS)
    shortest = by_length[: max(utterances, int(enough))]
    shard = Shard(Frames.pack([frames for frames, _ in shortest]), [utterance for _, utterance in shortest])
    aligner = setup.aligner(run, data)
    tree = monophone_tree(topology.lengths(len(aligner.lexicon.phones)))
    start = [(shard, equal_alignment(shard, aligner.lexicon, tree))]
    save_hmm(_train(run, folder, data, Hmm.untrained(tree), None, start, aligner, schedule).hmm, folder / HMM)


@stage("train", version=1)
def mixtures(
    run: Run, folder: Path, aligned: Aligned, start: File | None, setup: AlignmentSetup, schedule: EmSchedule
) -> None:
    """EM on the whole set, from the GMM in `start` or from none. It leaves its last alignment too."""
    gmm, aligner = load_gmm(start.path, run.device) if start else None, setup.aligner(run, aligned.data)
    module = _train(run, folder, aligned.data, aligned.hmm(), gmm, aligned.shards(), aligner, schedule)
    save_alignments(module.alignments, module.hmm, folder)


def _train(
    run: Run,
    folder: Path,
    data: TrainingSet,
    hmm: Hmm,
    gmm: Gmm | None,
    aligned: Sequence[tuple[Shard, np.ndarray]],
    aligner: Aligner,
    schedule: EmSchedule,
) -> EmTraining:
    shards, alignments = zip(*aligned, strict=True)
    gmm = gmm or Gmm.flat(hmm.tree.num_states, shards[0].frames.values[:FLAT_START_FRAMES])
    module = EmTraining(hmm, gmm, shards, alignments, aligner, schedule)
    fit(
        run,
        module,
        schedule.iterations,
        snapshot=lambda: Snapshot(data.files, module.hmm, module.gmm),
    )
    save_gmm(module.gmm, folder / GMM)
    return module
