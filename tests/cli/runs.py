"""Small runs on the demo corpus."""

from tedasr.cli.main import run
from tedasr.recipes import sources

DEMO = sources.PACKAGE / "demo"
TALK = DEMO / "test/voice_paul.opus"
SMALL = [
    "model.gmm.monophones.iterations=10",
    "model.gmm.monophones.realign_at=[1,2,3,4,6,8]",
    "model.gmm.triphones.iterations=8",
    "model.gmm.sat.iterations=8",
    "model.gmm.sat_rounds=1",
    "model.gmm.mpe.iterations=2",
    "lm.rnn.tokens=20000",
    "model.network.layers=2",
    "model.network.width=128",
    "model.network.rbm.frames=10000",
    "model.network.training.max_epochs=3",
    "model.network.sequence.lattice_free.epochs=1",
    "model.network.augmentation.speed_copies=1",
    "model.network.augmentation.noisy_copies=0",
]
ON_LATTICES = ["model=hybrid", "model.sat=false", "model.network.sequence.criterion=smbr"]
TANDEM_THROUGH_EM = [
    "model=tandem",
    "model.mpe=false",
    "model.tandem.through_em=true",
    "model.tandem.em.batch_size=1024",
    "model.tandem.em.frames=60000",
]


def cached(results):
    return {stage["name"]: stage["cached"] for stage in results["stages"]}


def decode(system, audio, out, *settings):
    run("decode", [f"system={system}", f"audio={audio}", f"out={out}", *settings])
