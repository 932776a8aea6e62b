"""What every row may use: the corpora, a cache, and the peers."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.commands import Measured, peer, tedasr
from benchmarks.corpora import Corpora

PLAIN = ("model=gmm", "model.sat=false", "model.mpe=false")
SAT = ("model=gmm", "model.sat=true", "model.mpe=false")
Figures = dict[str, float]


@dataclass(frozen=True)
class Bench:
    corpora: Corpora
    peer_command: str
    k2_python: str
    lmplz: str
    sounds: Path | None

    @property
    def work(self) -> Path:
        return self.corpora.work

    def out_of(self, name: str) -> Path:
        return self.work / "runs" / name

    def train(self, name: str, *settings: str, corpus: str = "clean", cold: bool = False) -> tuple[Measured, Any]:
        if cold:
            shutil.rmtree(self.work / "cache", ignore_errors=True)
        keys = [
            *self.corpora.settings(corpus),
            f"lm.arpa={self.corpora.arpa}",
            f"cache={self.work / 'cache'}",
            *settings,
        ]
        return tedasr("train", self.out_of(name), *keys)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self.work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            yield Path(folder)

    def run(self, command: str, audio: Path, *settings: str) -> tuple[Measured, Path]:
        """`decode` or `align`, into an empty folder."""
        shutil.rmtree(out := self.work / "timed", ignore_errors=True)
        return tedasr(command, out, f"audio={audio}", f"cache={self.work / 'cache'}", *settings)[0], out

    def decode(self, name: str, part: str, *settings: str, member: str = "") -> tuple[Path, float]:
        """A part of `clean`, by the system that a run saved: where the transcripts are, and the seconds taken."""
        system, out = self.out_of(name) / "system" / member, self.work / f"decoded-{name}{member}-{part}"
        measured, _ = tedasr("decode", out, f"system={system}", f"audio={self.corpora.wav(f'clean-{part}')}", *settings)
        return out, measured.seconds

    def forget(self, *functions: str) -> None:
        """Remove some kinds of stage from the cache, so that they are timed."""
        for folder in [each for name in functions for each in self.work.glob(f"cache/stages/{name}-*/")]:
            shutil.rmtree(folder)

    def system(self, name: str, *settings: str) -> Path:
        self.train(name, *settings)
        return self.out_of(name) / "system"

    def kaldi(self, *arguments: object) -> Figures:
        if not self.peer_command:
            sys.exit("This row needs --peer.")
        return peer(self.peer_command, self.work / "kaldi", *arguments)

    def kaldi_has(self, model: str, graph: bool) -> None:
        if not (self.work / "kaldi/exp/tri3b/final.mdl").exists():
            self.kaldi("train")
        if graph and not (self.work / f"kaldi/exp/{model}/graph/HCLG.fst").exists():
            self.kaldi("graph", model)


def error_rates(results: dict[str, Any], prefix: str = "") -> Figures:
    """Of dev and test, after each pass."""
    return {
        f"{prefix}{part}, {name}": wer for part in ("dev", "test") for name, wer in results[part]["wer_after"].items()
    }
