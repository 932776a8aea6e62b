"""The rows on larger corpora and models, several ranks, sweeps, and runs that are killed."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import timeit
import zlib
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
import soxr
import torch

from benchmarks.bench import SAT, Bench, Figures
from benchmarks.commands import ROOT, measure, stage_seconds, tedasr
from benchmarks.workloads import DIM, SHARD, Sizes, network_of, timed
from tedasr.corpus.audio import SAMPLE_RATE, read_samples
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import by_speaker
from tedasr.gmm.splitting import split
from tedasr.neural.precision import fastest_dtype
from tedasr.recipes.cache import build_once
from tedasr.recipes.saving import Saved, read_system, save_system
from tedasr.recipes.sizes import SIZES
from tedasr.recipes.system_files import GMM, load_gmm, save_gmm
from tedasr.text.lexicon import cmudict_path, read_lexicon

KILLS = 20
WORDS = 159_000
BARE = ("lm.arpa=null", "passes.ngram=false", "passes.rnn=false")  # a graph of the transcripts takes no time
ONE_EPOCH = ("model=hybrid", "model.mpe=false", "model.network.training.max_epochs=1")
NO_COPIES = "model.network.augmentation.speed_copies=0"
SIZE_KEYS = {
    "gmm.states": "states",
    "gmm.sat_states": "sat_states",
    "gmm.triphones.gaussians": "gaussians",
    "gmm.sat.gaussians": "sat_gaussians",
}
SMALL_NETWORK = [f"model.network.{key}" for key in ("layers=3", "width=256", "rank=96", "training.batch_size=1024")]


def ten_times(bench: Bench) -> Figures:
    """The SAT GMM at `clean`'s sizes and one epoch of a small hybrid, on `clean` and on ten copies at other speeds."""
    build_once(larger := bench.work / "ten-times", partial(_write_copies, bench.corpora.wav("clean-train")))
    sizes, figures = [f"model.{key}={SIZES[name][2]}" for key, name in SIZE_KEYS.items()], dict[str, float]()
    for name, corpus in (("once", bench.corpora.wav("clean-train")), ("ten times", larger)):
        with bench.scratch() as cache:
            keys = [
                *ONE_EPOCH,
                NO_COPIES,
                *BARE,
                *SMALL_NETWORK,
                *sizes,
                *_small_trials(bench),
                f"data.train={corpus}",
                f"cache={cache}",
            ]
            measured, results = bench.train(name, *keys)
            disk = sum(path.stat().st_size for path in cache.rglob("*")) / 1e9
        own = {"seconds": stage_seconds(results, "train"), "GB": measured.gigabytes, "GB on disk": disk}
        figures |= {f"{name}, {what}": figure for what, figure in own.items()}
    return figures | {f"ratio of {w}": figures[f"ten times, {w}"] / figures[f"once, {w}"] for w in ("seconds", "GB")}


def _write_copies(corpus: Path, folder: Path) -> None:
    for number, talk in enumerate(by_speaker(read_corpus(corpus).utterances)):
        samples = list(read_samples(talk))
        for copy, stretch in enumerate(np.linspace(0.91, 1.09, 10)):
            name, rate = f"{copy}-{number}", round(SAMPLE_RATE * stretch, -1)
            pieces = [soxr.resample(each, SAMPLE_RATE, rate, "LQ") for each in samples]
            times = np.cumsum([0, *map(len, pieces)]) / SAMPLE_RATE
            soundfile.write(folder / f"{name}.wav", np.concatenate(pieces).clip(-1, 1), SAMPLE_RATE)
            lines = (f"{name} 1 {name} {a} {b} {u.written}\n" for u, a, b in zip(talk, times, times[1:], strict=False))
            (folder / f"{name}.stm").write_text("".join(lines))


def _small_trials(bench: Bench) -> list[str]:
    """For rows that are about training, and not about its WER."""
    chapter = min(bench.corpora.wav("clean-dev").rglob("*.trans.txt")).parent
    return [f"data.dev={chapter}", f"data.test={chapter}"]


def published_sizes(bench: Bench) -> Figures:
    """EM and the network on random frames. The graph has 10,000 states, and the words of both texts and of CMUdict."""
    figures: Figures = {}
    for name, frames in (("em_iteration", 2 * SHARD), ("network_training", 3 * Sizes.batch)):
        measured = measure([sys.executable, "-m", "benchmarks.workloads", name, frames])
        figures |= {f"{name}, GB": measured.gigabytes, f"{name}, frames a second": float(measured.output)}
    texts, known = sorted((bench.corpora.data / "text").glob("*.xz")), read_lexicon(cmudict_path()).entries
    (listed := bench.work / "cmudict-words.txt").write_text("\n".join(word for word in known if word.isalpha()))
    gmm = ["model.gmm.states=10000", "model.gmm.frames_per_state=20", "model.gmm.triphones.gaussians=190000"]
    language = [
        f"lm.text=[{','.join(map(str, texts))}]",
        f"words={listed}",
        f"lm.new_words={WORDS - len(known) + 10_000}",
    ]
    measured, results = bench.train("published", *SAT, "model.sat=false", *BARE, *gmm, *language, *_small_trials(bench))
    system = bench.out_of("published") / "system"
    figures |= {
        "words": len((system / "words.txt").read_text().split()),
        "the run with its graph, GB": measured.gigabytes,
    }
    figures |= {
        "graph, seconds": stage_seconds(results, "graph"),
        "graph, GB on disk": (system / "graph.safetensors").stat().st_size / 1e9,
    }
    with bench.scratch() as folder:
        _grown(system, folder / "system")
        audio = Path(_small_trials(bench)[0].partition("=")[2])
        measured, _ = bench.run("decode", audio, f"system={folder / 'system'}")
    seconds = sum(utterance.seconds for utterance in read_corpus(audio).utterances)
    return figures | {"decode, GB": measured.gigabytes, "decode, times real time": seconds / measured.seconds}


def _grown(system: Path, folder: Path) -> None:
    """Five hours cannot train 190,000 Gaussians, so they are made by splitting."""
    saved = read_system(system)
    assert isinstance(saved, Saved)
    gmm, total = load_gmm(saved.paths[GMM], torch.device("cpu")), Sizes.states * Sizes.mixture
    while len(gmm.means) < total:
        gmm = split(gmm, np.full(gmm.num_states, 1e6), total)
    save_gmm(gmm, folder.with_name(GMM))
    save_system(folder, replace(saved, paths={**saved.paths, GMM: folder.with_name(GMM)}))


def network_rate(bench: Bench) -> Figures:
    """`clean`'s hybrid, trained on random frames, beside the fastest of three square matrix products."""
    cpu, peak = torch.device("cpu"), 0.0
    for size in (512, 1024, 2048):
        matrix = torch.randn(size, size).to(fastest_dtype(cpu))
        peak = max(peak, 2 * size**3 / np.median(timeit.repeat(partial(torch.mm, matrix, matrix), number=1, repeat=21)))
    own = {name: int(SIZES[name][2]) for name in ("layers", "width", "rank", "sat_states", "batch_size")}
    sizes = Sizes(own["sat_states"], 1, own["layers"], own["width"], own["batch_size"], 3, own["rank"], normalised=True)
    first, *later = (weights.numel() for weights in network_of(DIM, sizes).parameters() if weights.dim() == 2)
    speed = timed("network_training", cpu, SHARD // 2, sizes).frames_a_second
    rate = speed * (4 * first + 6 * sum(later))  # the input needs no gradient
    return {"frames a second": speed, "GFLOP/s": rate / 1e9, "per cent of the products' rate": 100 * rate / peak}


def ranks(bench: Bench) -> Figures:
    """The SAT GMM from a cold cache, with one thread a rank."""
    figures: Figures = {}
    for count in (1, 2):
        with bench.scratch() as cache, patch.dict(os.environ, OMP_NUM_THREADS="1"):
            _, results = bench.train(
                "ranks", *SAT, *BARE, *_small_trials(bench), f"cache={cache}", f"trainer.devices={count}"
            )
        figures |= {f"{count}, seconds": stage_seconds(results, "train"), f"{count}, WER": results["wer"]["dev"]}
        models = (bench.out_of("ranks") / "system" / GMM).read_bytes()
        figures[f"{count}, the GMM's checksum"] = zlib.crc32(models) % 100_000
    return figures | {"times as fast": figures["1, seconds"] / figures["2, seconds"]}


def kills(bench: Bench) -> Figures:
    """The demo's hybrid, killed at random moments until it ends, and again from nothing until there are enough."""
    keys, rng, counts = (
        ["model=hybrid", NO_COPIES, "passes.rnn=false", "model.network.rbm.frames=50000"],
        random.Random(0),
        Counter[str](),
    )
    with bench.scratch() as folder:
        whole, expected = tedasr("train", folder / "whole", *keys, f"cache={folder / 'whole'}")
        while counts["kills"] < KILLS:
            shutil.rmtree(out := folder / "killed", ignore_errors=True)
            while not (out / "report.html").exists():
                command = [sys.executable, "-m", "tedasr", "train", *keys, f"cache={out}", f"out={out}"]
                process = subprocess.Popen(command, cwd=ROOT)
                try:
                    if process.wait(rng.uniform(0.05, 0.3) * whole.seconds):
                        sys.exit("A run that was not killed failed.")
                except subprocess.TimeoutExpired:
                    process.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM]))
                    counts["kills"] += bool(process.wait())
            manifests = ((each / "system/system.json").read_text() for each in (folder / "whole", out))
            same_wer = json.loads((out / "results.json").read_text())["wer"] == expected["wer"]
            counts.update({"runs": 1, "with the same WER": same_wer, "with the same files": len(set(manifests)) == 1})
    return dict(counts)


def sweep(bench: Bench) -> Figures:
    """Eight networks on the demo, two at a time."""
    choices = ["model.network.width=64,128", "model.network.layers=2,3", "model.network.context=2,3"]
    with bench.scratch() as folder:
        tedasr("train", folder, "sweep=joblib", *ONE_EPOCH, NO_COPIES, *BARE, *choices, f"cache={folder / 'cache'}")
        stages = [stage for path in folder.glob("*/results.json") for stage in json.loads(path.read_text())["stages"]]
    made = Counter(stage["name"] for stage in stages if not stage["cached"])
    return {f"times that {name} ran": made[name] for name in ("monophones", "triphones", "sat", "graph", "hybrid")}
