"""Audio of any rate and channel count, as mono samples at one rate."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tedasr.corpus.types import Recording, Utterance
from tedasr.errors import AudioError
from tedasr.limits import RECORDING_HOURS

SAMPLE_RATE = 16_000
MOST_CUT_OFF = 1.0  # seconds
PROBE = 1000  # samples
PLAIN_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".aif", ".aiff", ".au", ".caf", ".w64"}
TRACK_SUFFIXES = set(".m4a .m4b .mka .weba .aac .wma .ac3 .amr".split())
VIDEO_SUFFIXES = set(".mp4 .m4v .mov .mkv .webm .avi .wmv .flv .mpg .mpeg .ogv .3gp .ts .mts .m2ts".split())


def describe(path: Path, root: Path) -> Recording:
    """Check and measure a recording. Only one in or below the folder `root` gets a name."""
    with _opened(path) as file:
        if not (frames := file.frames):
            raise AudioError(path, "holds no audio. Replace or remove it.")
        if (hours := frames / file.samplerate / 3600) > RECORDING_HOURS:
            raise AudioError(path, f"lasts {hours:,.1f} hours, and the limit is {RECORDING_HOURS}. Cut it into parts.")
        rate, channels = file.samplerate, file.channels
        end = frames if _reads_to(file, frames) else 0
    inside = path.is_relative_to(root) and ".." not in path.relative_to(root).parts
    name = path.relative_to(root).with_suffix("").as_posix() if inside else ""
    return Recording(path, name, (end or _readable_end(path, frames, rate)) / rate, channels)


def _readable_end(path: Path, frames: int, rate: int) -> int:
    """A last frame may be cut off. A file that lacks more fails here, and not after an hour of training."""
    for end in range(frames, max(frames - round(MOST_CUT_OFF * rate), 0), -PROBE):
        with _opened(path) as file:
            if _reads_to(file, end):
                return end
    raise AudioError(path, "cannot be read to its end. Copy it again, whole.")


def _reads_to(file: soundfile.SoundFile, end: int) -> bool:
    with suppress(soundfile.LibsndfileError):
        file.seek(max(end - PROBE, 0))
        file.read(min(PROBE, end), "float32", True)
        return True
    return False


def read_samples(utterances: Iterable[Utterance]) -> Iterator[np.ndarray]:
    """Each utterance's float32 samples at SAMPLE_RATE."""
    for recording, stretches in groupby(utterances, lambda utterance: utterance.recording):
        with _opened(recording.path) as file:
            for utterance in stretches:
                yield _read(file, utterance)


def _read(file: soundfile.SoundFile, utterance: Utterance) -> np.ndarray:
    start, end = round(utterance.start * file.samplerate), round(utterance.end * file.samplerate)
    if file.tell() != start:
        file.seek(start)
    samples = file.read(end - start, dtype="float32", always_2d=True)
    mixed = utterance.channel is None and file.channels > 1
    samples = samples.mean(axis=1) if mixed else samples[:, utterance.channel or 0]
    if not np.isfinite(samples.sum()):
        raise AudioError(utterance.recording.path, "holds samples that are not numbers. Export it again.")
    return samples if file.samplerate == SAMPLE_RATE else soxr.resample(samples, file.samplerate, SAMPLE_RATE)


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        if not path.stat().st_size:
            raise AudioError(path, "is empty. Replace or remove it.")
        if path.suffix.lower() in TRACK_SUFFIXES | VIDEO_SUFFIXES:
            from tedasr.corpus.containers import opened_track  # FFmpeg is slow to load

            with opened_track(path) as track:
                yield track
        else:
            with soundfile.SoundFile(os.fsencode(path)) as file:
                yield file
    except soundfile.LibsndfileError as error:
        reason = error.error_string.rstrip(".")
        raise AudioError(path, f"cannot be read as audio ({reason}). Save it as WAV, FLAC, Opus or MP3.") from None
    except OSError as error:
        raise AudioError(path, f"cannot be opened ({error.strerror}). Replace or remove it.") from None
