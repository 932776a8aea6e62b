"""Train the speech detector that ships in the package:  python -m scripts.make_detector TRAIN_CLEAN_5"""

import argparse
from pathlib import Path

import numpy as np
import soxr
import torch
from safetensors.torch import save_file

from tedasr.augmentation.corruption import Backgrounds, Setting
from tedasr.corpus.audio import SAMPLE_RATE, read_samples
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Utterance
from tedasr.diarization.detector import CLASSES, STEP, WEIGHTS, Detector
from tedasr.features.frames import Frames
from tedasr.recipes.sources import PACKAGE
from tedasr.threads import thread_map

EXAMPLES, EXAMPLE_SECONDS, CLIPS = 7000, 6, 1000
UPDATES, BATCH = 2500, 32
HOP = STEP * SAMPLE_RATE // 100
LENGTH = EXAMPLE_SECONDS * SAMPLE_RATE
UNKNOWN_GENDER = len(CLASSES)
SPEECH_RANGE = 28  # decibels below an utterance's loud parts
WITHOUT_SPEECH = 0.3


def example(seed: int, utterances: list[Utterance], backgrounds: Backgrounds) -> tuple[np.ndarray, np.ndarray]:
    """Samples, and each step's class."""
    rng, labels = np.random.default_rng(seed), np.zeros(LENGTH // HOP, int)
    if rng.random() < WITHOUT_SPEECH:
        samples = backgrounds.draw(rng, LENGTH) + backgrounds.draw(rng, LENGTH) * 10 ** rng.uniform(-3, 0)
    else:
        utterance = utterances[rng.integers(len(utterances))]
        speech = soxr.resample(next(read_samples([utterance])), SAMPLE_RATE, SAMPLE_RATE * rng.uniform(0.93, 1.07))
        loud = np.log10(speech[: len(speech) // HOP * HOP].reshape(-1, HOP).var(1) + 1e-12) * 10
        spoken = np.convolve(loud > np.percentile(loud, 95) - SPEECH_RANGE, np.ones(3), "same") > 0
        first = rng.integers(-len(labels) // 2, max(len(spoken) - len(labels) // 2, 1))
        spoken = np.pad(spoken, len(labels))[len(labels) + first :][: len(labels)]
        labels[spoken] = CLASSES.index(utterance.gender) or UNKNOWN_GENDER
        samples = np.pad(speech, LENGTH)[LENGTH + first * HOP :][:LENGTH]
        samples = Setting(seed, -2, 30).corrupt(samples, backgrounds, rng)
    if rng.random() < 0.15:  # an edit that leaves digital silence
        start = rng.integers(len(labels))
        end = start + rng.integers(2, len(labels))
        samples[start * HOP : end * HOP], labels[start:end] = 0, 0
    samples = samples / max(np.abs(samples).max(), 1e-6) * 10 ** rng.uniform(-2.2, 0.3)
    return (samples.clip(-1, 1) * 32768).round().astype(np.float32) / 32768, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    real = read_corpus(parser.parse_args().corpus).utterances
    utterances = real + read_corpus(PACKAGE / "demo/train").utterances[::5]  # so that the demo's voices count as speech
    torch.manual_seed(0)
    detector, backgrounds = Detector(), Backgrounds.synthesised(CLIPS)

    def featured(seed: int) -> tuple[torch.Tensor, torch.Tensor]:
        samples, labels = map(torch.from_numpy, example(seed, utterances, backgrounds))
        return detector.cepstra(Frames.pack([samples[:, None]])).values, labels

    cepstra, labels = map(torch.stack, zip(*thread_map(featured, range(EXAMPLES)), strict=True))
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, UPDATES)
    for update in range(UPDATES):
        batch = torch.randint(EXAMPLES, [BATCH])
        logs = detector(cepstra[batch])
        logs = torch.cat([logs, logs[..., 1:].logsumexp(2, keepdim=True)], dim=2)
        loss = -logs.gather(2, labels[batch, :, None]).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if update % 250 == 249:
            print(f"update {update + 1}: loss {loss.item():.3f}", flush=True)
    save_file(detector.half().state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
