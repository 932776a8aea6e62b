"""What the two engines have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from tedasr.search.acoustic import Scorable
from tedasr.search.graph import Graph
from tedasr.search.lattice import Lattice


@dataclass
class DecodeOptions:
    """Beams are in graph costs, to which `acoustic_scale` brings the log-likelihoods."""

    acoustic_scale: float = 1 / 12
    beam: float = 13.0
    lattice_beam: float = 6.0
    max_active: int = 7000


@dataclass
class AlignOptions:
    acoustic_scale: float = 0.1
    beam: float = 10.0
    retry_beam: float = 40.0  # for an utterance whose first search reaches no final state


class Engine(Protocol):
    def decode(self, graph: Graph, utterances: Iterable[Scorable], options: DecodeOptions) -> Iterator[Lattice]:
        """Each utterance's lattice in the one graph."""

    def align(
        self, graphs: Iterable[Graph], utterances: Iterable[Scorable], options: AlignOptions
    ) -> Iterator[Lattice]:
        """Each utterance's best path through its own graph."""
