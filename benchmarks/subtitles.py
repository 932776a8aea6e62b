"""The rows that learn from subtitles, and that retime them."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import PLAIN, SAT, Bench, Figures
from benchmarks.commands import stage_seconds
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Utterance, hours
from tedasr.supervision.matching import common_subsequence
from tedasr.text.stm import read_stm_lines
from tedasr.text.subtitles import read_subtitles

SHIFTED = 6.0  # seconds by which a talk's first cue is late
TOLERANCE = 0.5


def labels(bench: Bench) -> Figures:
    """One round from the SAT GMM of `clean`, cold, against the true words."""
    bench.forget("found_speech", "checked_talks")
    results = _from_clean(bench)
    truth, groups = defaultdict(list), defaultdict(list)
    for utterance in read_corpus(bench.corpora.wav("talks-train")).utterances:
        truth[utterance.recording.name].append(utterance)
    for name, said in truth.items():
        late = read_subtitles(bench.corpora.wav("talks-subtitled") / f"{name}.srt").cues[0].start or 0
        counts = _judged(bench.out_of("labels") / f"labels/{name}.stm", said)
        for group in ("all", "shifted" if late > SHIFTED else "not shifted"):
            groups[group].append(counts)
    figures: Figures = {}
    for group, rows in groups.items():
        kept, speech, right, words = np.sum(rows, axis=0)
        figures |= {f"{group}, per cent kept": 100 * kept / speech, f"{group}, per cent right": 100 * right / words}
    seconds = sum(stage_seconds(results, name=name) for name in ("segmentation", "round_1_labels", "subtitle_"))
    return figures | {"times real time": 3600 * sum(map(hours, truth.values())) / seconds}


def _judged(stm: Path, said: list[Utterance]) -> tuple[float, float, int, int]:
    """A label's word is right if it is in its place among the words said in that stretch."""
    lines, right = read_stm_lines(stm) if stm.exists() else [], 0
    for line in lines:
        near = [word for u in said if u.start < line.end and u.end > line.start for word in u.words or ()]
        right += len(common_subsequence(line.text.split(), near))
    kept, words = sum(line.end - line.start for line in lines), sum(len(line.text.split()) for line in lines)
    return kept, 3600 * hours(said), right, words


def filters(bench: Bench) -> Figures:
    """The plain GMM of each kind of labels, on dev."""
    figures, one_talk = {}, f"data.test={bench.corpora.data / 'librispeech/dev/84/121123'}"
    for name, rounds in (("words", 1), ("wer", 1), ("both", 1), ("alignment", 1), ("words", 2)):
        results = _train(
            bench, "filters", *PLAIN, one_talk, f"model.labels.filter={name}", f"model.labels.rounds={rounds}"
        )
        figures[f"{name}, round {rounds}, hours"] = results["labels"][-1]["hours_kept"]
        figures[f"{name}, round {rounds}, dev"] = results["wer"]["dev"]
    return figures


def from_subtitles(bench: Bench) -> Figures:
    """The plain GMM of those labels, and that of the true transcripts."""
    runs = {"subtitles": _from_clean(bench), "truth": bench.train("truth", *PLAIN, corpus="talks")[1]}
    return {f"{name}, {part}": wer for name, results in runs.items() for part, wer in results["wer"].items()}


def _from_clean(bench: Bench) -> Any:
    return _train(bench, "labels", *PLAIN, f"system={bench.system('SAT', *SAT)}")


def kyoto(bench: Bench) -> Figures:
    rows = _train(bench, "kyoto", "experiment=kyoto")["rows"]
    return {f"{row}, {part}": scores[part]["wer"] for row, scores in rows.items() for part in ("dev", "test")}


def _train(bench: Bench, name: str, *settings: str) -> Any:
    return bench.train(name, f"data.train={bench.corpora.wav('talks-subtitled')}", *settings, corpus="talks")[1]


def retiming(bench: Bench) -> Figures:
    """TED's talks by the starter: the good ones from their text alone, and the displaced ones from their subtitles."""
    near, figures = list[bool](), {}
    with bench.scratch() as folder:
        for audio in bench.corpora.ted(displaced=False):
            cues = [cue for cue in read_subtitles(audio.with_suffix(".vtt")).cues if cue.text]
            (folder / "text.txt").write_text("".join(" ".join(cue.text.split()) + "\n" for cue in cues))
            _, out = bench.run("align", audio, f"transcript={folder / 'text.txt'}")
            tokens = json.loads((out / f"{audio.stem}.json").read_text())["tokens"]
            for token in (token for token in tokens if any(map(str.isalnum, token["text"]))):
                _, start, end = cues[token["cue"]]
                near.append(
                    token["found"]
                    and start
                    and end
                    and start - TOLERANCE <= token["start"] < token["end"] <= end + TOLERANCE
                )
    for number, audio in enumerate(bench.corpora.ted(displaced=True), 1):
        _, out = bench.run("align", audio)
        before, after = (read_subtitles(path / f"{audio.stem}.vtt").cues for path in (audio.parent, out))
        moves = np.array([(new.start or 0) - (old.start or 0) for old, new in zip(before, after, strict=True)])
        figures[f"displaced talk {number}, median move"] = float(np.median(moves))
        figures[f"displaced talk {number}, per cent of cues within 1 s of it"] = 100 * np.mean(
            abs(moves - np.median(moves)) < 1
        )
    return {"per cent of words near their cues": 100 * float(np.mean(near))} | figures
