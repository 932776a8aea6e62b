"""A system: all that turns audio into words, and the self-contained folder that it is saved in."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import nn

from tedasr.corpus.types import Utterance, by_speaker
from tedasr.errors import InputError
from tedasr.features.cepstra import Cepstra
from tedasr.features.chain import extract
from tedasr.graphs.storage import load_graph
from tedasr.recipes import system_files
from tedasr.recipes.module_files import for_inference, load_module
from tedasr.search.acoustic import AcousticModel
from tedasr.search.engine import DecodeOptions, Engine
from tedasr.search.graph import Graph
from tedasr.search.word_lattice import Weights, WordLattice, to_word_lattice
from tedasr.threads import thread_map
from tedasr.transcripts.transcript import Segment, TimedWord

FORMAT = 1


@dataclass(frozen=True)
class System:
    features: nn.Module
    model: AcousticModel
    graph: Graph
    words: list[str]
    search: DecodeOptions
    weights: Weights
    device: torch.device

    @classmethod
    def from_parts(
        cls, features: Path, model: Path, graph: Path, search: DecodeOptions, weights: Weights, device: torch.device
    ) -> "System":
        """From the folders that hold each part's files."""
        return cls(
            for_inference(load_module(features / system_files.FEATURES), device),
            system_files.load_acoustic_model(model, device),
            load_graph(graph / system_files.GRAPH),
            system_files.load_words(graph),
            search,
            weights,
            device,
        )

    def lattices(self, utterances: Iterable[Utterance], engine: Engine) -> Iterator[tuple[Utterance, WordLattice]]:
        """Each utterance with its word lattice, talk by talk."""
        talks = by_speaker(utterances)
        frames = chain.from_iterable(extract(self.features, talks, self.device))
        lattices = thread_map(
            lambda lattice: to_word_lattice(lattice, self.search.acoustic_scale, self.search.lattice_beam),
            engine.decode(self.graph, self.model, frames, self.search),
        )
        return zip(chain.from_iterable(talks), lattices, strict=True)

    def best_segment(self, utterance: Utterance, lattice: WordLattice) -> Segment:
        shift = next(step.frame_shift for step in self.features.modules() if isinstance(step, Cepstra))
        words = [
            TimedWord(self.words[word], *(round(utterance.start + shift * frame, 3) for frame in frames))
            for word, *frames in lattice.best_words(self.weights)
        ]
        return Segment(utterance.start, utterance.end, words, utterance.channel or 0)


def load_system(folder: Path, device: torch.device) -> System:
    if not (folder / system_files.MANIFEST).is_file():
        inner = folder / "system"
        remedy = f"Use system={inner}" if inner.is_dir() else "Give the 'system' folder that training wrote"
        raise InputError(f"{folder} {'is not a saved system' if folder.exists() else 'does not exist'}. {remedy}.")
    try:
        manifest = json.loads((folder / system_files.MANIFEST).read_text())
        if manifest["format"] > FORMAT:
            raise InputError(f"{folder} has format {manifest['format']}, from a later tedasr. Upgrade tedasr.")
        for name, size in manifest["files"].items():
            if (folder / name).stat().st_size != size:
                raise ValueError(f"{name} has changed its size")
        settings = DecodeOptions(**manifest["search"]), Weights(**manifest["weights"])
        return System.from_parts(folder, folder, folder, *settings, device)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(f"The system in {folder} is damaged ({error}). Copy it again, or train it again.") from None


def check_replaceable(folder: Path) -> None:
    if (
        folder.exists()
        and not (folder / system_files.MANIFEST).is_file()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise InputError(f"{folder} exists and is not a saved system, so it will not be replaced. Choose another out.")


def save_system(folder: Path, files: Iterable[Path], search: DecodeOptions, weights: Weights) -> None:
    """The new folder is filled beside the old one, and takes its place only when it is whole."""
    check_replaceable(folder)
    with tempfile.TemporaryDirectory(prefix=".system-", dir=folder.parent) as workshop:
        new = Path(workshop, "new")
        new.mkdir()
        sizes = {file.name: shutil.copyfile(file, new / file.name).stat().st_size for file in files}
        manifest = {"format": FORMAT, "search": vars(search), "weights": vars(weights), "files": sizes}
        (new / system_files.MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        if folder.exists():
            folder.rename(Path(workshop, "old"))
        new.rename(folder)
