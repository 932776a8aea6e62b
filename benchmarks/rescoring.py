"""The rows of the later passes and of scoring, beside NIST's SCTK."""

import json
import re
import sys
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.bench import SAT, Bench, Figures, error_rates
from benchmarks.commands import measure, stage_seconds, tedasr
from tedasr.corpus.reading import read_corpus
from tedasr.scoring.report import score as our_score

COUNTS = ("correct", "substituted", "deleted", "inserted")
SCTK_SETTINGS = list(product(("maxconf", "avgconf"), (0.0, 0.3, 0.6), (0.3, 0.5, 0.7)))


def passes(bench: Bench) -> Figures:
    """The SAT GMM with every model of the books, and what each pass adds to `decode` on test."""
    results = _with_books(bench, "passes", *SAT)
    lm, seconds = results["lm"], dict[str, float]()
    for name, off in (("first pass", ("ngram", "rnn")), ("with the 4-gram", ("rnn",)), ("with every pass", ())):
        seconds[f"seconds, {name}"] = bench.decode("passes", "test", *(f"passes.{each}=false" for each in off))[1]
    perplexities = {
        f"dev perplexity, {name}": (lm.get(name) or lm)["dev_perplexity"] for name in ("first", "ngram", "rnn")
    }
    others = {"confidences": results["test"]["normalised_cross_entropy"], "lm seconds": stage_seconds(results, "lm")}
    return error_rates(results) | perplexities | others | seconds


def mlan_passes(bench: Bench) -> Figures:
    """The default system with every model of the books."""
    return error_rates(_with_books(bench, "mlan_passes", "model=hybrid_mlan"))


def words_alone(bench: Bench) -> Figures:
    """The SAT GMM, with a recurrent model that has no factors."""
    results = _with_books(bench, "words_alone", *SAT, "lm.rnn.factored=false")
    return error_rates(results) | {"dev perplexity, rnn": results["lm"]["rnn"]["dev_perplexity"]}


def rover(bench: Bench) -> Figures:
    """SAT GMMs on two front ends. SCTK's `rover` gets the same CTMs, and its settings are tuned on dev too."""
    _, results = bench.train("rover", "experiment=rover", "model.kind=gmm", *SAT[1:], "search.acoustic_scale=0.07")
    figures = {
        f"{row}, {part}": scores[part]["wer"] for row, scores in results["rows"].items() for part in ("dev", "test")
    }
    with bench.scratch() as folder:
        ctms = {
            part: [_one_ctm(bench.decode("rover", part, member=n)[0], folder / f"{part}{n}.ctm") for n in "12"]
            for part in ("dev", "test")
        }

        def theirs(part: str, method: str, votes: float, null: float) -> float:
            inputs = [word for ctm in ctms[part] for word in ("-h", ctm, "ctm")]
            measure(
                ["sctk", "rover", *inputs, "-o", folder / "rover.ctm", "-m", method, "-a", votes, "-c", null, "-f", 0]
            )
            return float(our_score(bench.corpora.wav(f"clean-{part}"), folder / "rover.ctm")["wer"])

        best = min(SCTK_SETTINGS, key=lambda settings: theirs("dev", *settings))
        return figures | {f"SCTK, {part}": theirs(part, *best) for part in ctms}


def score(bench: Bench) -> Figures:
    """The SAT GMM's output for each dev and test set, and for all of them at once."""
    system, figures = bench.system("SAT", *SAT), dict[str, float]()
    with bench.scratch() as folder:
        names = ("clean-dev", "clean-test", "talks-dev", "talks-test")
        for name in names:
            tedasr("decode", folder / name, f"system={system}", f"audio={bench.corpora.wav(name)}")
        for name, chosen in [*((name, [name]) for name in names), ("all", list(names))]:
            utterances = [each for part in chosen for each in read_corpus(bench.corpora.wav(part)).utterances]
            utterances.sort(key=lambda each: (each.recording.path.stem, each.start))
            lines = (
                f"{u.recording.path.stem} 1 {u.talk} {u.start} {u.end} {' '.join(u.words or ())}\n" for u in utterances
            )
            (folder / "ref.stm").write_text("".join(lines))
            ctm = _one_ctm(folder / name if name != "all" else folder, folder / "hyp")
            figures |= {f"{name}, {what}": figure for what, figure in _beside_sclite(folder / "ref.stm", ctm).items()}
    return figures


def _with_books(bench: Bench, name: str, *settings: str) -> Any:
    return bench.train(name, "lm.arpa=null", f"lm.text={bench.corpora.books}", *settings)[1]


def _one_ctm(folder: Path, path: Path) -> Path:
    path.write_text("".join(ctm.read_text() for ctm in sorted(folder.rglob("*.ctm"), key=lambda ctm: ctm.stem)))
    return path


def _beside_sclite(stm: Path, words: Path) -> Figures:
    ctm = words.rename(words.with_suffix(".CTM"))  # in capitals, so that it is not gathered again
    ours = measure([Path(sys.executable).with_name("tedasr"), "score", f"ref={stm}", f"hyp={ctm}", "format=json"])
    theirs = measure(["sctk", "sclite", "-r", stm, "stm", "-h", ctm, "ctm", "-D", "-o", "rsum", "stdout"])
    counts, totals = json.loads(ours.output), re.findall(r"\| Sum .*?\|.*?\|(.*)\|", theirs.output)[0].split()
    differences = sum(abs(counts[kind] - int(total)) for kind, total in zip(COUNTS, totals, strict=False))
    return {
        "words": counts["words"],
        "WER": counts["wer"],
        "counts that differ": differences,
        "seconds": ours.seconds,
        "sclite's seconds": theirs.seconds,
    }
