"""Measure tedasr, beside Kaldi where a row names it:  python -m benchmarks ROW ... --data DIR --peer COMMAND"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.commands import Measured, measure, peer, stage_seconds, tedasr
from benchmarks.corpora import Corpora
from benchmarks.engine_agreement import compare_engines
from benchmarks.events import splice_events
from tedasr.recipes.cache import build_once

PLAIN = ("model=gmm", "model.sat=false", "model.mpe=false")
SAT = ("model=gmm", "model.sat=true", "model.mpe=false")
Figures = dict[str, float]


@dataclass(frozen=True)
class Bench:
    corpora: Corpora
    peer_command: str
    k2_python: str

    @property
    def work(self) -> Path:
        return self.corpora.work

    def train(self, name: str, *settings: str, corpus: str = "clean", cold: bool = False) -> tuple[Measured, Any]:
        if cold:
            shutil.rmtree(self.work / "cache", ignore_errors=True)
        keys = [*self.corpora.settings(corpus), f"cache={self.work / 'cache'}", *settings]
        return tedasr("train", self.work / "runs" / name, *keys)

    def system(self, name: str, *settings: str) -> Path:
        self.train(name, *settings)
        return self.work / "runs" / name / "system"

    def kaldi(self, *arguments: object) -> Figures:
        if not self.peer_command:
            sys.exit("This row needs --peer.")
        return peer(self.peer_command, self.work / "kaldi", *arguments)

    def kaldi_has(self, model: str, graph: bool) -> None:
        if not (self.work / "kaldi/exp/tri3b/final.mdl").exists():
            self.kaldi("train")
        if graph and not (self.work / f"kaldi/exp/{model}/graph/HCLG.fst").exists():
            self.kaldi("graph", model)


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
        figures |= _ratio(name, ours, theirs) | {f"{name} {part} WER": wer for part, wer in results["wer"].items()}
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
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        return compare_engines(
            bench.system("plain", *PLAIN), bench.corpora.wav("clean-dev"), bench.k2_python, Path(folder)
        )


def mpe(bench: Bench) -> Figures:
    """MPE on top of the SAT GMM, lattices included."""
    _, results = bench.train("mpe", "model=gmm", "model.sat=true", "model.mpe=true")
    return {**results["wer"], "seconds of MPE": stage_seconds(results, "train", "mpe")}


def network(bench: Bench, model: str) -> Figures:
    """A whole run, cold for MLAN, and then `talks/test` from the saved system."""
    measured, results = bench.train(model, f"model={model}", cold=model == "hybrid_mlan")
    system, audio = bench.work / "runs" / model / "system", bench.corpora.data / "talks/test"
    decoded, talks = tedasr("decode", bench.work / "decoded", f"system={system}", f"audio={audio}")
    run = {"minutes": measured.seconds / 60, "GB": measured.gigabytes}
    return {**results["wer"], **run, "talks/test WER": talks["wer"], "talks/test seconds": decoded.seconds}


def experiment(bench: Bench, name: str) -> Figures:
    """A paper's rows, on `talks` with true transcripts."""
    _, results = bench.train(name, f"experiment={name}", corpus="talks")
    return {f"{row}, {part}": scores[part]["wer"] for row, scores in results["rows"].items() for part in scores}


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


ROWS: dict[str, Callable[[Bench], Figures]] = {
    "demo": demo,
    "training": training,
    "graph": graph,
    "decoding": partial(decoding, name="plain", settings=PLAIN, model="tri1"),
    "adapted_decoding": partial(decoding, name="SAT", settings=SAT, model="tri3b"),
    "k2": k2,
    "mpe": mpe,
    "hybrid": partial(network, model="hybrid"),
    "hybrid_mlan": partial(network, model="hybrid_mlan"),
    "edinburgh_gmm": partial(experiment, name="edinburgh_gmm"),
    "kyoto_adaptation": partial(experiment, name="kyoto_adaptation"),
    "events": events,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/results.md describes")
    parser.add_argument("--peer", default="", help="the command that runs Kaldi's recipe")
    parser.add_argument("--work", type=Path, default=Path("outputs/benchmarks"), help="for corpora, caches and runs")
    parser.add_argument("--k2-python", default=".venv-k2/bin/python", help="a Python that has k2")
    arguments = parser.parse_args()
    bench = Bench(Corpora(arguments.data.resolve(), arguments.work.resolve()), arguments.peer, arguments.k2_python)
    for row in arguments.rows:
        for name, figure in ROWS[row](bench).items():
            print(f"{row}: {name}: {figure:.2f}", flush=True)


if __name__ == "__main__":
    main()
