"""Several systems that decode the same speech and vote on its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tedasr.corpus.types import Utterance
from tedasr.recipes.system import Heard, System
from tedasr.rescoring.rover import Voting, align_systems, vote
from tedasr.search.engine import Engine
from tedasr.transcripts.transcript import Segment


@dataclass(frozen=True)
class Combination:
    members: list[System]
    voting: Voting

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for member in self.members for word in member.words))

    def transcribe(self, utterances: list[Utterance], engine: Engine) -> Iterator[Heard]:
        for each in zip(*(member.transcribe(utterances, engine) for member in self.members), strict=True):
            yield Heard(each[0].utterance, combined([heard.segment for heard in each], self.voting), None)


def combined(segments: Sequence[Segment], voting: Voting) -> Segment:
    return segments[0]._replace(words=vote(align_systems([segment.words for segment in segments]), voting))
