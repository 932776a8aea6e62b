"""The rows that train and decode with the reference trigram."""

import shutil
import sys
import tempfile
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.bench import PLAIN, SAT, Bench, Figures, error_rates
from benchmarks.commands import measure, stage_seconds, tedasr
from benchmarks.engine_agreement import compare_engines
from benchmarks.events import splice_events
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import hours
from tedasr.recipes.cache import build_once
from tedasr.scoring.report import bootstrap

VARIANTS = {
    "smbr": ("model=hybrid", "model.network.sequence.criterion=smbr"),
    "hop": ("model=hybrid_mlan", "model.network.hop=2"),
    "without_em": ("model=tandem", "model.mpe=false"),
    "through_em": ("model=tandem", "model.mpe=false", "model.tandem.through_em=true"),
}
HYBRIDS = {  # what each changes in a hybrid without sequence training
    "base": (),
    "MLAN": ("model.kind=hybrid_mlan",),
    "pooled": ("model.domain=pooled",),
    "not pretrained": ("model.network.rbm.frames=0",),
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
    tedasr("train", bench.out_of("demo"), *SAT, f"cache={bench.work / 'cache'}")  # compiles the kernels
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
    """A whole run, cold for hybrid MLAN, and then the whole `decode` command on test."""
    measured, results = bench.train(model, f"model={model}", cold=model == "hybrid_mlan")
    _, seconds = bench.decode(model, "test")
    speed = 3600 * hours(read_corpus(bench.corpora.wav("clean-test")).utterances) / seconds
    return {
        **error_rates(results),
        "minutes": measured.seconds / 60,
        "GB": measured.gigabytes,
        "times real time": speed,
    }


def variant(bench: Bench, name: str) -> Figures:
    return error_rates(bench.train(name, *VARIANTS[name])[1])


def hybrids(bench: Bench) -> Figures:
    """Two ways to use another domain, and what pretraining gains."""
    rows = {name: bench.train(name, "model=hybrid", "model.mpe=false", *keys)[1] for name, keys in HYBRIDS.items()}
    return _rows(rows) | _changes(rows, [*((name, "base") for name in list(rows)[1:]), ("MLAN", "pooled")])


def edinburgh(bench: Bench, corpus: str) -> Figures:
    """`clean` has language models of the books, and `talks` the reference trigram."""
    books = ("lm.arpa=null", f"lm.text={bench.corpora.books}") if corpus == "clean" else ()
    measured, results = bench.train("edinburgh", "experiment=edinburgh", *books, corpus=corpus)
    return {"minutes": measured.seconds / 60} | _rows(results["rows"]) | _changes(results["rows"], LECTURES_ORDER)


def _changes(rows: dict[str, Any], pairs: Iterable[tuple[str, str]]) -> Figures:
    """The 95% interval of each difference on test, from resampling the talks."""
    figures = {}
    for pair in pairs:
        first, second = (rows[name]["test"]["talks"].values() for name in pair)
        words = np.array([talk["words"] for talk in first])
        changes = np.array([one["wer"] - other["wer"] for one, other in zip(first, second, strict=True)])
        for end, figure in zip(("from", "to"), bootstrap(changes * words / 100, words) or [], strict=True):
            figures[f"{' less '.join(pair)}, {end}"] = figure
    return figures


def encoder(bench: Bench, name: str) -> Figures:
    measured, results = bench.train(name, f"encoder={name}")
    return {**error_rates(results), "minutes": measured.seconds / 60, "GB": measured.gigabytes}


def experiment(bench: Bench, name: str) -> Figures:
    """A paper's rows, on `talks` with true transcripts."""
    _, results = bench.train(name, f"experiment={name}", corpus="talks")
    return _rows(results["rows"])


def _rows(rows: dict[str, Any]) -> Figures:
    return {f"{row}, {part}": scores[part]["wer"] for row, scores in rows.items() for part in ("dev", "test")}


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
