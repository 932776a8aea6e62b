"""The stage that trains a GMM by minimum phone error."""

from functools import partial
from pathlib import Path

from tedasr.features.shards import OnDemand
from tedasr.gmm.mpe import MpeOptions, MpeShard, MpeTraining
from tedasr.recipes.alignment_stages import Aligned
from tedasr.recipes.cache import Artifact, File
from tedasr.recipes.evaluation_stages import Trial
from tedasr.recipes.fitting import fit
from tedasr.recipes.lattice_stages import load_lattice
from tedasr.recipes.run import Run, stage
from tedasr.recipes.system_files import GMM, for_search, load_gmm, save_gmm


@stage("train", version=4, spread=True)
def minimum_phone_error(
    run: Run, folder: Path, aligned: Aligned, start: File, lattices: Artifact, options: MpeOptions, dev: Trial
) -> None:
    """The iteration is chosen on dev, which is adapted once and searched by each model.

    Rescoring one search's lattices would favour the model whose alignments they hold.
    """
    judge, shards = dev.judge(run), aligned.shards()

    def with_lattices(number: int) -> MpeShard:
        shard, path = shards[number]
        return MpeShard(shard.frames, path, map(partial(load_lattice, lattices, number), range(len(shard.frames))))

    gmm, opened = load_gmm(start.path, run.device), OnDemand(len(shards), with_lattices)
    module = MpeTraining(gmm, aligned.hmm().tree, opened, options, lambda gmm: judge(for_search(gmm)))
    fit(run, module, options.iterations)
    if run.ranks.leads:
        save_gmm(module.best, folder / GMM)
