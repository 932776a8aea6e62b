"""The systems that ship in the package. They are unpacked, and their graphs built, in the cache at first use."""

import logging
from pathlib import Path

from tedasr.lm.storage import load_ngrams
from tedasr.recipes.cache import Artifact
from tedasr.recipes.graph_stages import write_graph
from tedasr.recipes.packing import unpack
from tedasr.recipes.run import Run, stage
from tedasr.recipes.saving import Saved, SavedCombination, read_system
from tedasr.recipes.sources import PACKAGE, SourceFile
from tedasr.recipes.system_files import GRAPH, HMM, LEXICON, LM, MANIFEST, USAGE, WORDS
from tedasr.text.lexicon import read_lexicon

log = logging.getLogger(__name__)

STARTER = "starter"
STARTERS = {name: PACKAGE / "starter" / f"{name}.zip" for name in (STARTER, "starter_encoder")}


def find_system(run: Run, name: str, with_graph: bool) -> Saved | SavedCombination:
    """A folder, or one that ships."""
    folder = Path(name).expanduser()
    if name not in STARTERS or (folder / MANIFEST).is_file():
        return read_system(folder)
    unpacked = unpacked_system(run, name, SourceFile(STARTERS[name]))
    saved = read_system(unpacked.folder)
    assert isinstance(saved, Saved)
    if not with_graph:
        return saved
    graph = shipped_graph(run, f"{name}_graph", unpacked).folder
    return Saved({**saved.paths, GRAPH: graph / GRAPH, WORDS: graph / WORDS}, saved.settings)


def one_system(run: Run, name: str) -> Saved:
    """For alignment, which needs no graph and no votes. Of a combination, it is the first member."""
    found = find_system(run, name, with_graph=False)
    return found if isinstance(found, Saved) else found.members[0]


@stage("graph", version=1)
def unpacked_system(run: Run, folder: Path, packed: SourceFile) -> None:
    unpack(packed.path, folder)


@stage("graph", version=1)
def shipped_graph(run: Run, folder: Path, system: Artifact) -> None:
    log.info("Building the decoding graph, at this first use only.")
    lm, lexicon = load_ngrams(system.folder / LM), read_lexicon(system.folder / LEXICON)
    write_graph(folder, lm, lexicon, system.folder / HMM, system.folder / USAGE)
