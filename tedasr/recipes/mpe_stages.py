"""The stage that trains a GMM by minimum phone error."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tedasr.gmm.mpe import MpeOptions, MpeShard, MpeTraining
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import Artifact, File
from tedasr.recipes.evaluation_stages import Trial
from tedasr.recipes.fitting import fit
from tedasr.recipes.lattice_stages import load_lattice
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import GMM, for_search, load_gmm, save_gmm
from tedasr.search.lattice import Lattice


@stage("train", version=2)
def minimum_phone_error(
    run: Run, folder: Path, aligned: Aligned, start: File, lattices: Artifact, options: MpeOptions, dev: Trial
) -> None:
    """The iteration is chosen on dev, which is adapted once and searched by each model.

    Rescoring one search's lattices would favour the model whose alignments they hold.
    """
    judge = dev.judge(run)

    def of_shard(number: int, utterances: int) -> Iterator[Lattice]:
        return (load_lattice(lattices, number, index) for index in range(utterances))

    shards = [
        MpeShard(shard.frames, path, partial(of_shard, number, len(shard.frames)))
        for number, (shard, path) in enumerate(aligned.shards())
    ]
    module = MpeTraining(
        load_gmm(start.path, run.device), aligned.hmm().tree, shards, options, lambda gmm: judge(for_search(gmm))
    )
    fit(run, module, options.iterations)
    save_gmm(module.best, folder / GMM)
