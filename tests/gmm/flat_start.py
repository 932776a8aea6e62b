"""Monophone training on toy speech."""

from lightning import Trainer

from tedasr.gmm.alignment import Aligner, equal_alignment
from tedasr.gmm.model import Gmm
from tedasr.gmm.training import EmSchedule, EmTraining
from tedasr.hmm.model import Hmm
from tedasr.hmm.topology import Topology
from tedasr.hmm.tree import monophone_tree
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import AlignOptions
from tests.toy import LEXICON, PHONES

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}
SCHEDULE = EmSchedule(12, [1, 2, 3, 4, 5, 6, 8, 10], 50)


def flat_start(shards, device, schedule=SCHEDULE, **options):
    tree = monophone_tree(Topology(3, 3).lengths(PHONES))
    module = EmTraining(
        Hmm.untrained(tree),
        Gmm.flat(tree.num_states, shards[0].frames.values),
        [(shard, equal_alignment(shard, LEXICON, tree)) for shard in shards],
        Aligner(CpuEngine(), LEXICON, AlignOptions(), device),
        schedule,
    )
    Trainer(accelerator=device.type, devices=1, max_epochs=schedule.iterations, **QUIET, **options).fit(module)
    return module
