"""The stage that combines what several systems heard in dev and test."""

import json
from itertools import chain
from pathlib import Path

from tedasr.corpus.types import by_speaker
from tedasr.recipes.cache import Artifact
from tedasr.recipes.combination import combined
from tedasr.recipes.evaluation import Scorecard, reference
from tedasr.recipes.evaluation_stages import segments_of
from tedasr.recipes.run import FIGURES, Run, stage
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import Heard
from tedasr.rescoring.rover import align_systems, tune_voting


@stage("evaluate", version=1)
def rover(run: Run, folder: Path, sets: dict[str, tuple[Speech, list[Artifact]]]) -> None:
    """`sets` has, for dev and for test, the speech and each system's stage that scored it."""
    heard = {
        name: list(zip(chain(*by_speaker(speech.utterances)), *map(segments_of, stages), strict=True))
        for name, (speech, stages) in sets.items()
    }
    voting = tune_voting([(align_systems([s.words for s in segments]), reference(u)) for u, *segments in heard["dev"]])
    figures = {"voting": vars(voting)}
    for name, utterances in heard.items():
        scorecard = Scorecard()
        for utterance, *segments in utterances:
            scorecard.add(Heard(utterance, combined(segments, voting), None))
        figures[name] = scorecard.figures()
    (folder / FIGURES).write_text(json.dumps(figures))
