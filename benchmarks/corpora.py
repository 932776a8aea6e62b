"""The benchmark corpora, written out once as WAV files, so that no one is timed on decoding Opus."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import soundfile

from tedasr.recipes.cache import build_once

DISPLACED = ("ted_ed_how_will_ai_change_the_world", "ted_ed_the_most_important_century_in_human_history")
FOLDERS = {
    "clean-train": ["librispeech/train-clean-5"],
    "clean-dev": ["librispeech/dev"],
    "clean-test": ["librispeech/test"],
    "talks-train": ["talks/train", "talks/train-truth"],
    "talks-subtitled": ["talks/train"],
    "talks-dev": ["talks/dev"],
    "talks-test": ["talks/test"],
}


@dataclass(frozen=True)
class Corpora:
    data: Path
    work: Path

    @property
    def arpa(self) -> Path:
        return self.data / "lm/books-3gram.arpa.gz"

    @property
    def books(self) -> Path:
        return self.data / "text/books.txt.xz"

    def ted(self, displaced: bool) -> list[Path]:
        """Two of the talks have their speech some 9 s before their cues."""
        return [path for path in sorted(self.data.glob("ted/*.opus")) if (path.stem in DISPLACED) == displaced]

    def wav(self, name: str) -> Path:
        def convert(folder: Path) -> None:
            shutil.copyfile(self.data / "librispeech/SPEAKERS.TXT", folder / "SPEAKERS.TXT")
            for source in (self.data / part for part in FOLDERS[name]):
                for path in source.rglob("*.*"):
                    target = folder / path.relative_to(source)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    if path.suffix == ".opus":
                        soundfile.write(target.with_suffix(".wav"), *soundfile.read(path, dtype="int16"))
                    elif path.suffix in (".txt", ".stm", ".srt"):
                        shutil.copyfile(path, target)

        build_once(self.work / "wav" / name, convert)
        return self.work / "wav" / name

    def settings(self, benchmark: str) -> list[str]:
        """The keys that train on `clean` or `talks`. Each is the other's other domain."""
        sets = [f"data.{part}={self.wav(f'{benchmark}-{part}')}" for part in ("train", "dev", "test")]
        other = self.wav("talks-train" if benchmark == "clean" else "clean-train")
        return ["data=custom", *sets, f"data.out_of_domain={other}"]
