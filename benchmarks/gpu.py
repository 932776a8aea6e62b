"""Each stage on a GPU beside the CPU, with no network:  python -m benchmarks.gpu [--system DIR --audio CORPUS]"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.workloads import FRAMES_AN_HOUR, Sizes, timed
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import hours
from tedasr.recipes.recordings import Faults
from tedasr.recipes.run import Run
from tedasr.recipes.sources import PACKAGE
from tedasr.recipes.starter import STARTER
from tedasr.recipes.transcriber import SystemConfig, Transcriber
from tedasr.scoring.wer import count_errors

CPU = torch.device("cpu")
# The frames on which the two are compared; the hours that the GPU is timed on; and the relative error allowed.
STAGES = {
    "features": (90_000, 20, 1e-3),
    "features_and_network_scores": (10_000, 10, 0.1),
    "gmm_scores": (4096, 1, 1e-3),
    "em_iteration": (1_080_000, 150, 1e-3),
    "adaptation": (90_000, 3, 1e-3),
    "network_training": (32_768, 30, 0.02),
}
MOST_WORDS_CHANGED = 3.0  # per cent


def compare_stages(device: torch.device, sizes: Sizes, share: float = 1.0) -> bool:
    """Prints a line for each stage. Returns whether all agree."""
    agreed = True
    for name, (compared, large, tolerance) in STAGES.items():
        cpu, gpu = (timed(name, each, int(share * compared), sizes) for each in (CPU, device))
        error = float((gpu.result - cpu.result).norm() / cpu.result.norm())
        rate = timed(name, device, int(share * large * FRAMES_AN_HOUR), sizes).frames_a_second
        speeds = f"{rate:,.0f} frames a second, {rate / 100:,.0f} times real time; the CPU {cpu.frames_a_second:,.0f}"
        print(f"{name}: {speeds}; {large} h in {large * FRAMES_AN_HOUR / rate:.1f} s; error {error:.1e}", flush=True)
        agreed &= error <= tolerance
    return agreed


def compare_decoding(device: torch.device, system: str, audio: Path, cache: Path) -> bool:
    corpus, heard = read_corpus(audio), []
    seconds = 3600 * hours(corpus.utterances) + sum(recording.seconds for recording in corpus.unsegmented)
    for each in (CPU, device):
        transcriber = Transcriber.open(Run(cache, each), SystemConfig(system))
        list(transcriber.transcripts(read_corpus(PACKAGE / "demo/dev"), Faults(alone=True)))  # start-up
        start = time.perf_counter()
        done = {t.recording: t.text.split() for t, _ in transcriber.transcripts(corpus, Faults(alone=True))}
        speed, engine = seconds / (time.perf_counter() - start), type(transcriber.engine).__name__
        print(f"decoding on {each.type}: {speed:,.0f} times real time, by {engine}", flush=True)
        heard.append([word for recording in sorted(done, key=lambda each: each.name) for word in done[recording]])
    print(f"decoding: {(changed := count_errors(*heard).wer):.2f}% of words differ")
    return changed <= MOST_WORDS_CHANGED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--system", default=STARTER)
    parser.add_argument("--audio", type=Path, default=PACKAGE / "demo/train")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("Torch finds no GPU.")
    device = torch.device("cuda", 0)
    print(torch.cuda.get_device_name(device), "beside", torch.get_num_threads(), "threads")
    with tempfile.TemporaryDirectory() as cache:
        agreed = compare_stages(device, Sizes()) & compare_decoding(
            device, arguments.system, arguments.audio, Path(cache)
        )
    sys.exit(None if agreed else "The GPU and the CPU disagree.")


if __name__ == "__main__":
    main()
