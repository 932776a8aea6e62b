"""Light supervision: from subtitled talks to labelled speech, and what to report of it."""

import logging
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from tedasr.corpus.types import Utterance, hours
from tedasr.errors import InputError
from tedasr.recipes.config import LabelConfig
from tedasr.recipes.dictionary import Dictionary, completed
from tedasr.recipes.label_stages import Labeller, checked_talks, checks_of, found_speech
from tedasr.recipes.run import Run
from tedasr.recipes.sources import Audio, SourceFile, Subtitled
from tedasr.recipes.starter import one_system
from tedasr.recipes.system_files import ARPA, GRAPH, LARGER_LM, LEXICON, RNN
from tedasr.search.selection import EngineName
from tedasr.supervision.filters import Filter, accuracy, is_mismatch, labels, references
from tedasr.text.script import Script

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    utterances: list[Utterance]
    report: dict[str, Any]


def saved_labeller(run: Run, system: str, engine: EngineName) -> Labeller:
    saved = one_system(run, system)
    files = {name: saved.file(name) for name in saved.paths if name not in (GRAPH, ARPA, LARGER_LM, RNN)}
    return Labeller(files, saved.settings, Dictionary.read(SourceFile(saved.paths[LEXICON])), engine)


def label(run: Run, name: str, talks: list[Subtitled], labeller: Labeller, config: LabelConfig | None) -> Labels:
    """A talk whose text does not match its audio gives no labels, since its few matches are by chance.

    With no `config`, the labels are references to score against.
    """
    speech, base = found_speech(run, "segmentation", Audio([talk.whole for talk in talks])), labeller.dictionary
    with run.timed(f"{name}_subtitles", "lm"):
        scripts = [Script.of(talk.cues, base.lexicon.entries) for talk in talks]
    dictionary = completed(run, "subtitle_pronunciations", base, chain(*(each.vocabulary for each in scripts)), base)
    by_alignment = config is not None and config.filter == Filter.alignment
    checks = checked_talks(run, name, talks, speech, replace(labeller, dictionary=dictionary), by_alignment)

    kept, figures, mismatched = list[Utterance](), list[dict[str, Any]](), []
    for talk, script, heard in zip(talks, scripts, checks_of(talks, speech, checks), strict=True):
        own = list(labels(heard, config.filter, config.max_wer) if config else references(heard))
        if is_mismatch(heard, script.words):
            own.clear()
            mismatched.append(talk.recording.name)
            log.warning(
                "%s does not match the speech in %s, so that talk is left out.", talk.file.path, talk.recording.path
            )
        spoken = {"hours": round(hours(each.utterance for each in heard), 4), "hours_kept": round(hours(own), 4)}
        figures.append({"talk": talk.recording.name, "accuracy": accuracy(heard, script.words), **spoken})
        kept += own
    totals = {key: round(sum(each[key] for each in figures), 3) for key in ("hours", "hours_kept")}
    log.info("%s: %.2f of %.2f h of speech are kept", name, totals["hours_kept"], totals["hours"])
    return Labels(kept, {**totals, "mismatched": mismatched, "talks": figures})


def require_labels(key: str, utterances: list[Utterance]) -> list[Utterance]:
    if not utterances:
        remedy = "Check that they belong to the recordings, and are in the language of the system that labels them."
        raise InputError(f"{key}: no speech matches its subtitles. {remedy}")
    return utterances
