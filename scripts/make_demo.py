"""Synthesise the demo corpus with espeak-ng:  python -m scripts.make_demo tedasr/demo"""

import gzip
import io
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from scripts.demo_sentences import distinct_sentences

RATE = 16_000
COMPRESSION = 0.968  # libsndfile's scale for Opus; about 14 kbit/s
HISS = (0.004, 0.016)  # the range of each talk's noise, beside peaks of 0.5
TEXT_SENTENCES = 2000
# Each set's accent, its voices, and how many sentences each says. No voice or sentence is in two sets.
SETS = {
    "train": ("en-us", "m1 m2 m3 m4 m7 f1 f2 f4 Andy Annie david linda", 32),
    "other": ("en-gb", "m5 f5 Michael Alicia john aunty", 30),
    "dev": ("en-us", "m6 belinda", 25),
    "test": ("en-us", "paul f3 Gene", 25),
}


def say(sentence: str, voice: str, generator: random.Random) -> np.ndarray:
    speed, pitch = generator.randint(150, 185), generator.randint(38, 62)
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(speed), "-p", str(pitch), sentence]
    samples, rate = soundfile.read(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    return soxr.resample(samples / np.abs(samples).max() / 2, rate, RATE)


def write_talk(stem: Path, voice: str, sentences: list[str], generator: random.Random) -> None:
    pieces, lines, start = [], [], 0
    for sentence in sentences:
        pieces.append(np.pad(say(sentence, voice, generator), (generator.randint(RATE // 10, RATE // 4), 0)))
        end = start + len(pieces[-1])
        lines.append(f"{stem.name} 1 {stem.name} {start / RATE:.2f} {end / RATE:.2f} {sentence}\n")
        start = end
    hiss = np.random.default_rng(generator.getrandbits(32)).normal(0, generator.uniform(*HISS), start)
    audio = np.concatenate(pieces) + hiss
    soundfile.write(stem.with_suffix(".opus"), audio, RATE, "OPUS", format="OGG", compression_level=COMPRESSION)
    stem.with_suffix(".stm").write_text("".join(lines))


def main(folder: Path) -> None:
    generator = random.Random(0)
    spoken = sum(len(voices.split()) * count for _, voices, count in SETS.values())
    sentences: Iterator[str] = iter(distinct_sentences(spoken + TEXT_SENTENCES, generator))
    for name, (accent, voices, count) in SETS.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for voice in voices.split():
            talk = [next(sentences) for _ in range(count)]
            write_talk(folder / name / f"voice_{voice.lower()}", f"{accent}+{voice}", talk, generator)
    (folder / "text.txt.gz").write_bytes(gzip.compress("".join(f"{line}\n" for line in sentences).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
