"""Monophone training on toy speech. As a program, it is one rank:  python -m tests.gmm.flat_start RANKS OUT"""

import sys
from pathlib import Path

import torch
from lightning import Trainer

from tedasr.gmm.alignment import Aligner, equal_alignment
from tedasr.gmm.model import Gmm
from tedasr.gmm.ranks import StatisticsStrategy
from tedasr.gmm.training import EmSchedule, EmTraining
from tedasr.hmm.model import Hmm
from tedasr.hmm.topology import Topology
from tedasr.hmm.tree import monophone_tree
from tedasr.recipes.system_files import GMM, HMM, save_gmm, save_hmm
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import AlignOptions
from tests.toy import LEXICON, PHONES, spoken_shard

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}
SCHEDULE = EmSchedule(12, [1, 2, 3, 4, 5, 6, 8, 10], 50)


def flat_start(shards, device, schedule=SCHEDULE, **options):
    tree = monophone_tree(Topology(3, 3).lengths(PHONES))
    module = EmTraining(
        Hmm.untrained(tree),
        Gmm.flat(tree.num_states, shards[0].frames.values),
        shards,
        [equal_alignment(shard, LEXICON, tree) for shard in shards],
        Aligner(CpuEngine(), LEXICON, AlignOptions(), device),
        schedule,
    )
    Trainer(accelerator=device.type, devices=1, max_epochs=schedule.iterations, **QUIET, **options).fit(module)
    return module


if __name__ == "__main__":
    ranks, out = int(sys.argv[1]), Path(sys.argv[2])
    uneven = [spoken_shard(size, seed)[0] for seed, size in enumerate([40, 10, 25])]
    spread = {"num_nodes": ranks, "strategy": StatisticsStrategy()} if ranks > 1 else {}
    trained = flat_start(uneven, torch.device("cpu"), **spread)
    out.mkdir()
    save_gmm(trained.gmm, out / GMM)
    save_hmm(trained.hmm, out / HMM)
