"""The stage that combines what several systems heard in dev and test."""

import json
from itertools import chain
from pathlib import Path

from tedasr.corpus.types import by_speaker
from tedasr.recipes.cache import Artifact
from tedasr.recipes.combination import combined
from tedasr.recipes.evaluation import Scorecard, reference
from tedasr.recipes.evaluation_stages import FINAL, segments_of
from tedasr.recipes.run import FIGURES, Run, stage
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import Heard
from tedasr.rescoring.rover import align_systems, tune_voting


@stage("evaluate", version=2)
def rover(run: Run, folder: Path, sets: dict[str, tuple[Speech, list[Artifact]]]) -> None:
    """`sets` has, for dev and for test, the speech and each system's stage that scored it."""
    segments = {name: list(map(segments_of, stages)) for name, (_, stages) in sets.items()}
    after: dict[str, dict[str, float]] = {name: {} for name in sets}
    for step in segments["dev"][0]:
        heard = {
            name: list(
                zip(chain(*by_speaker(speech.utterances)), *(each[step] for each in segments[name]), strict=True)
            )
            for name, (speech, _) in sets.items()
        }
        voting = tune_voting([(align_systems([s.words for s in each]), reference(u)) for u, *each in heard["dev"]])
        figures = {"voting": vars(voting)}
        for name, utterances in heard.items():
            scorecard = Scorecard()
            for utterance, *each in utterances:
                scorecard.add(Heard(utterance, combined(each, voting), None))
            figures[name] = {"wer_after": after[name], **scorecard.figures()}
            if step != FINAL:  # which comes last
                after[name][step] = figures[name]["wer"]
    (folder / FIGURES).write_text(json.dumps(figures))
