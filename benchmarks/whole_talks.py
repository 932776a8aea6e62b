"""The rows that take recordings as they come, with no segments."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile
import torch

from benchmarks.bench import Bench, Figures, error_rates
from benchmarks.recordings import conversation, diarization_errors, join, reader
from tedasr.corpus.audio import SAMPLE_RATE, describe
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Utterance, by_speaker
from tedasr.diarization.segmentation import segment
from tedasr.scoring.report import score
from tedasr.scoring.wer import Errors, count_errors
from tedasr.text.normalisation import spoken_words
from tedasr.text.script import Script
from tedasr.text.subtitles import read_subtitles


def three_hours(bench: Bench) -> Figures:
    """The starter aligns one recording of readers that it has not heard, from plain text."""
    said = [
        u for name in ("clean-test", "talks-test", "clean-dev") for u in read_corpus(bench.corpora.wav(name)).utterances
    ]
    said = said[: np.searchsorted(np.cumsum([u.seconds for u in said]), 3 * 3600) + 1]
    bench.run("align", bench.corpora.ted(displaced=True)[0])
    with bench.scratch() as folder:
        said = join(said, folder / "long.wav")
        (folder / "long.txt").write_text("".join(" ".join(u.words or ()) + "\n" for u in said))
        measured, out = bench.run("align", folder / "long.wav")
    tokens = json.loads((out / "long.json").read_text())["tokens"]
    placed = [
        t["found"] and said[t["cue"]].start - 0.1 < t["start"] < t["end"] < said[t["cue"]].end + 0.1 for t in tokens
    ]
    return {
        "times real time": said[-1].end / measured.seconds,
        "GB": measured.gigabytes,
        "per cent of words in their own sentences": 100 * float(np.mean(placed)),
        "the same in the last tenth": 100 * float(np.mean(placed[-len(placed) // 10 :])),
    }


def unsegmented(bench: Bench) -> Figures:
    """The starter on `talks/test`, with its segments and without."""
    corpus, figures = bench.corpora.wav("talks-test"), dict[str, float]()
    with bench.scratch() as folder:
        for audio in corpus.glob("*.wav"):
            (folder / audio.name).symlink_to(audio)
        for name, audio in (("given", corpus), ("found", folder)):
            measured, out = bench.run("decode", audio)
            figures |= {f"{name}, WER": score(corpus, out)["wer"], f"{name}, seconds": measured.seconds}
    return figures


def diarization(bench: Bench) -> Figures:
    """Ten conversations spliced from the readers of `clean` test; and each test talk and good TED talk alone."""
    utterances, errors, cpu = read_corpus(bench.corpora.wav("clean-test")).utterances, [], torch.device("cpu")
    with bench.scratch() as folder:

        def diarized(some: Iterable[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
            said = join(some, folder / "talk.wav")
            return said, segment(describe(folder / "talk.wav", folder), cpu)

        for seed in range(10):
            said, found = diarized(conversation(utterances, 2 + seed % 5, 4 * (2 + seed % 5), seed))
            truth = [(u.start, u.end, reader(u)) for u in said]
            errors.append(diarization_errors(truth, [(u.start, u.end, u.speaker) for u in found]))
        alone = list(map(diarized, by_speaker(utterances + read_corpus(bench.corpora.wav("talks-test")).utterances)))
    ted = [segment(describe(audio, audio.parent), cpu) for audio in bench.corpora.ted(displaced=False)]
    scored, wrong = np.array(errors)[:, 0], np.array(errors)[:, 1:].sum(1)
    return {
        "error": 100 * wrong.sum() / scored.sum(),
        "worst error": 100 * (wrong / scored).max(),
        "test talks": len(alone),
        "that stay one speaker": sum(len(by_speaker(found)) == 1 for _, found in alone),
        "TED talks that do": sum(len(by_speaker(found)) == 1 for found in ted),
        "genders that are right": sum(said[0].gender == found[0].gender for said, found in alone),
    }


def non_speech(bench: Bench) -> Figures:
    """Words a minute: in real sounds, and in white, brown and no noise."""
    if not bench.sounds:
        sys.exit("This row needs --sounds.")
    white = np.random.default_rng(0).normal(0, 0.05, 60 * SAMPLE_RATE)
    with bench.scratch() as folder:
        for name, samples in (
            ("white", white),
            ("brown", np.convolve(white, 0.99 ** np.arange(500)) / 7),
            ("none", 0 * white),
        ):
            soundfile.write(folder / f"{name}.wav", samples, SAMPLE_RATE)
        found = [_words_and_minutes(bench.run("decode", audio)[1]) for audio in (bench.sounds, folder)]
    words, minutes = np.concatenate(found).T
    return {
        "minutes": minutes.sum(),
        "words a minute": words.sum() / minutes.sum(),
        "in the worst file": (words / minutes).max(),
    }


def _words_and_minutes(out: Path) -> list[tuple[int, float]]:
    files = (json.loads(path.read_text()) for path in out.rglob("*.json"))
    return [(sum(len(each["words"]) for each in file["segments"]), file["seconds"] / 60) for file in files]


def whisper_ted(bench: Bench) -> Figures:
    """MLAN over Whisper's encoder, with language models of the books and of TED's text, tuned on `talks/dev`."""
    texts = ",".join(map(str, sorted((bench.corpora.data / "text").glob("*.xz"))))
    keys = "encoder=whisper", "lm.arpa=null", f"lm.text=[{texts}]", f"data.dev={bench.corpora.wav('talks-dev')}"
    _, results = bench.train("whisper_ted", *keys)
    return error_rates(results) | starter(bench, str(bench.out_of("whisper_ted") / "system"))


def starter(bench: Bench, system: str = "starter") -> Figures:
    """Each good TED talk as a command of its own, after a first use. Numbers are spelt out on both sides."""
    talks, errors, seconds = bench.corpora.ted(displaced=False), Errors(), {"decode": 0.0, "align": 0.0}
    for command in seconds:
        bench.run(command, bench.corpora.ted(displaced=True)[0], f"system={system}")
    for audio in talks:
        for command in ("align", "decode"):
            measured, out = bench.run(command, audio, f"system={system}")
            seconds[command] += measured.seconds
        said = Script.of(read_subtitles(audio.with_suffix(".vtt")).cues, ()).words
        errors += count_errors(said, spoken_words(" ".join((out / f"{audio.stem}.txt").read_text().split())))
    length = sum(soundfile.info(audio).duration for audio in talks)
    return {"WER": errors.wer} | {
        f"{name}, seconds for five minutes": 300 * each / length for name, each in seconds.items()
    }
