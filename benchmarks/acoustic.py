"""The rows that train and decode with the reference trigram."""

import shutil
import sys
import tempfile
from functools import partial
from typing import Any

import numpy as np

from benchmarks.bench import PLAIN, SAT, Bench, Figures, error_rates
from benchmarks.commands import measure, stage_seconds, tedasr
from benchmarks.engine_agreement import compare_engines
from benchmarks.events import splice_events
from tedasr.recipes.cache import build_once
from tedasr.scoring.report import bootstrap

VARIANTS = {
    "cross_entropy": ("model=hybrid", "model.mpe=false"),
    "not_pretrained": ("model=hybrid", "model.network.rbm.frames=0"),
    "smbr": ("model=hybrid", "model.network.sequence.criterion=smbr"),
    "pooled": ("model=hybrid", "model.domain=pooled"),
    "hop": ("model=hybrid_mlan", "model.network.hop=2"),
    "without_em": ("model=tandem", "model.mpe=false"),
    "through_em": ("model=tandem", "model.mpe=false", "model.tandem.through_em=true"),
}
LECTURES_ORDER = [  # each pair has the better row first
    *((f"tandem / {way}", f"GMM / {way}") for way in ("plain", "SAT", "SAT, MPE")),
    *((f"{kind} / SAT", f"{kind} / plain") for kind in ("GMM", "tandem", "hybrid", "tandem MLAN", "hybrid MLAN")),
    *((f"{kind} MLAN / {way}", f"{kind} / {way}") for kind in ("tandem", "hybrid") for way in ("plain", "SAT")),
    *(("ROVER", member) for member in ("tandem MLAN / SAT, MPE", "hybrid MLAN / SAT")),
]


def demo(bench: Bench) -> Figures:
    """The default run, with no stage cached and no kernel compiled."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["env", f"NUMBA_CACHE_DIR={folder}/numba", sys.executable, "train.py", "model=hybrid_mlan"]
        measured = measure([*command, f"cache={folder}", f"out={folder}"])
    print(measured.output, end="")
    return {"seconds": measured.seconds}


def training(bench: Bench) -> Figures:
    """The plain and the SAT GMM from a cold cache, beside tri1 and tri3b."""
    tedasr("train", bench.work / "runs/demo", *SAT, f"cache={bench.work / 'cache'}")  # compiles the kernels
    steps = bench.kaldi("train")
    figures: Figures = {}
    tri1 = steps["features"] + steps["mono"] + steps["tri1"]
    for name, settings, theirs in (("plain", PLAIN, tri1), ("SAT", SAT, tri1 + steps["tri2b"] + steps["tri3b"])):
        measured, results = bench.train(name, *settings, cold=True)
        ours = stage_seconds(results, "train")
        figures |= _ratio(name, ours, theirs) | error_rates(results, f"{name} ")
        figures[f"{name}, per cent of the run in stages"] = 100 * stage_seconds(results) / measured.seconds
    return figures


def graph(bench: Bench) -> Figures:
    """From the ARPA file to HCLG on disk, as a whole process."""
    bench.kaldi_has("tri1", graph=False)
    shutil.rmtree(bench.work / "kaldi/exp/tri1/graph", ignore_errors=True)
    shutil.rmtree(bench.work / "kaldi/data/lang_test", ignore_errors=True)
    theirs, system = bench.kaldi("graph", "tri1"), bench.system("plain", *PLAIN)
    ours = measure([sys.executable, "-m", "benchmarks.build_graph", system, bench.corpora.arpa, bench.work / "hclg"])
    print(ours.output, end="")
    return _ratio("HCLG", ours.seconds, theirs["graph"]) | {"GB": ours.gigabytes, "Kaldi's GB": theirs["gigabytes"]}


def decoding(bench: Bench, name: str, settings: tuple[str, ...], model: str) -> Figures:
    """The whole `decode` command on test, lattices included."""
    bench.kaldi_has(model, graph=True)
    theirs, system = (
        bench.kaldi("decode", model, bench.corpora.data / "librispeech/test"),
        bench.system(name, *settings),
    )
    ours, results = tedasr(
        "decode", bench.work / "decoded", f"system={system}", f"audio={bench.corpora.wav('clean-test')}"
    )
    errors = {"WER": results["wer"], "oracle WER": results["oracle_wer"], "Kaldi's WER": theirs["WER"]}
    return _ratio(name, ours.seconds, theirs["features"] + theirs["decode"]) | errors


def k2(bench: Bench) -> Figures:
    """The real k2 and the CPU engine, on the reference graph."""
    with bench.scratch() as folder:
        return compare_engines(bench.system("plain", *PLAIN), bench.corpora.wav("clean-dev"), bench.k2_python, folder)


def mpe(bench: Bench, criterion: str) -> Figures:
    """MPE or boosted MMI on top of the SAT GMM, lattices included."""
    _, results = bench.train(criterion, "model=gmm", f"model.gmm.mpe.criterion={criterion}")
    return {**error_rates(results), "seconds": stage_seconds(results, "train", "mpe")}


def network(bench: Bench, model: str) -> Figures:
    """A whole run, cold for hybrid MLAN."""
    measured, results = bench.train(model, f"model={model}", cold=model == "hybrid_mlan")
    return {**error_rates(results), "minutes": measured.seconds / 60, "GB": measured.gigabytes}


def variant(bench: Bench, name: str) -> Figures:
    return error_rates(bench.train(name, *VARIANTS[name])[1])


def edinburgh(bench: Bench, corpus: str) -> Figures:
    """With language models of the books. Each difference on test has its 95% interval, from resampling the talks."""
    books = f"lm.text={bench.corpora.data / 'text/books.txt.xz'}"
    measured, results = bench.train("edinburgh", "experiment=edinburgh", "lm.arpa=null", books, corpus=corpus)
    figures = {"minutes": measured.seconds / 60, **_rows(results)}
    words = np.array([talk["words"] for talk in results["test"]["talks"].values()])
    for pair in LECTURES_ORDER:
        better, worse = (np.array([t["wer"] for t in results["rows"][row]["test"]["talks"].values()]) for row in pair)
        for end, figure in zip(("from", "to"), bootstrap((better - worse) * words / 100, words) or [], strict=True):
            figures[f"{' less '.join(pair)}, {end}"] = figure
    return figures


def encoder(bench: Bench, name: str) -> Figures:
    measured, results = bench.train(name, f"encoder={name}")
    return {**error_rates(results), "minutes": measured.seconds / 60, "GB": measured.gigabytes}


def experiment(bench: Bench, name: str) -> Figures:
    """A paper's rows, on `talks` with true transcripts."""
    _, results = bench.train(name, f"experiment={name}", corpus="talks")
    return _rows(results)


def _rows(results: dict[str, Any]) -> Figures:
    return {
        f"{row}, {part}": scores[part]["wer"] for row, scores in results["rows"].items() for part in ("dev", "test")
    }


def events(bench: Bench) -> Figures:
    """`clean` dev with events spliced in, by the plain GMM, and by one that had marked events in its training too."""
    spliced = {part: bench.work / f"events-{part}" for part in ("train", "dev")}
    for part, folder in spliced.items():
        build_once(folder, partial(splice_events, bench.corpora.wav(f"clean-{part}")))
    figures: Figures = {}
    for name, settings in (("plain", ()), ("events", (f"data.train={spliced['train']}",))):
        system = bench.system(name, *PLAIN, *settings)
        _, results = tedasr("decode", bench.work / "decoded", f"system={system}", f"audio={spliced['dev']}")
        figures |= {f"{name} WER": results["wer"], f"{name} insertions": results["inserted"]}
    return figures


def _ratio(name: str, ours: float, theirs: float) -> Figures:
    return {f"{name} seconds": ours, f"{name}, Kaldi's seconds": theirs, f"{name}, times as fast": theirs / ours}
