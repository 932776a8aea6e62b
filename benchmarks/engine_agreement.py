"""Saving scores for `benchmarks.engines`, and comparing what it finds."""

import json
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from benchmarks.commands import measure
from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import by_speaker
from tedasr.features.chain import extract
from tedasr.g2p.completion import pronounce_missing
from tedasr.g2p.model import train_g2p
from tedasr.graphs.compiler import training_graphs
from tedasr.recipes.saving import Saved, read_system
from tedasr.recipes.system import System
from tedasr.recipes.system_files import HMM, LEXICON, load_hmm
from tedasr.scoring.wer import Errors, count_errors
from tedasr.search.acoustic import Scorable
from tedasr.text.lexicon import Lexicon, read_lexicon

UTTERANCES = 50


def compare_engines(saved_system: Path, dev: Path, k2_python: str, folder: Path) -> dict[str, float]:
    """On utterances from all over dev, with a system that does not adapt."""
    saved = read_system(saved_system)
    assert isinstance(saved, Saved)
    system, talks = (
        System.from_files(saved.paths, saved.settings, torch.device("cpu")),
        by_speaker(read_corpus(dev).utterances),
    )
    features = extract(system.acoustics.features, talks, system.acoustics.device)
    pairs = [pair for talk, frames in zip(talks, features, strict=True) for pair in zip(talk, frames, strict=True)]
    pairs = pairs[:: len(pairs) // UTTERANCES][:UTTERANCES]
    references = [utterance.words or () for utterance, _ in pairs]
    known = read_lexicon(saved_system / LEXICON)
    added = pronounce_missing(chain(*references), known.entries, train_g2p(known.entries))  # as training does
    graphs = training_graphs(references, Lexicon({**known.entries, **added}), load_hmm(saved_system / HMM))
    for number, ((_, frames), graph) in enumerate(zip(pairs, graphs, strict=True)):
        np.savez(
            folder / f"{number}.npz",
            scores=Scorable(system.acoustics.model, frames).scores().numpy(),
            **graph._asdict(),
        )
    np.savez(folder / "graph.npz", **system.graph._asdict())
    task = {
        "utterances": len(pairs),
        "search": vars(system.settings.search),
        "weights": vars(system.settings.passes.weights),
    }
    (folder / "task.json").write_text(json.dumps(task))

    found, figures = json.loads(measure([k2_python, "-m", "benchmarks.engines", folder]).output), {}
    for name, result in found.items():
        heard = ([system.words[word] for word in words] for words in result["words"])
        figures[f"{name} WER"] = sum(map(count_errors, references, heard), Errors()).wer
        figures[f"{name} search seconds"] = result["seconds"]
    ours, theirs = (np.concatenate(found[name]["alignments"]) for name in ("cpu", "k2"))
    return {**figures, "aligned frames the same, per cent": 100 * float((ours == theirs).mean())}
