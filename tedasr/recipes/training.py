"""A whole training run, from its configuration to `out/system` and `out/results.json`."""

import json
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tedasr.lm.arpa_writing import write_arpa
from tedasr.lm.storage import load_ngrams
from tedasr.recipes.cache import Artifact, cache_folder, paths_of
from tedasr.recipes.config import OTHER, ModelConfig, TrainConfig
from tedasr.recipes.evaluation_stages import DevProbe, Trial, evaluate, final_passes, steps_of, tune
from tedasr.recipes.figures import draw_grid
from tedasr.recipes.first_levels import pretrained_layers, saved_network
from tedasr.recipes.inputs import Inputs, find_inputs
from tedasr.recipes.label_files import check_labels_replaceable, write_labels
from tedasr.recipes.label_recipe import Labels
from tedasr.recipes.language_recipe import Language, make_language
from tedasr.recipes.loggers import start_tracker
from tedasr.recipes.model_recipe import ModelRecipe
from tedasr.recipes.progress import Progress, silent
from tedasr.recipes.report import write_report
from tedasr.recipes.rover_stages import rover
from tedasr.recipes.run import Run, figures_of
from tedasr.recipes.saving import Saved, SavedCombination, check_replaceable, save_system
from tedasr.recipes.system import Settings
from tedasr.recipes.system_files import LARGER_LM, LM, RNN
from tedasr.recipes.team import Team, with_team
from tedasr.rescoring.rover import Voting
from tedasr.rescoring.tuning import PassSwitches
from tedasr.search.selection import engine_name
from tedasr.text.files import write_whole


@dataclass(frozen=True)
class _Outcome:
    system: Saved | SavedCombination
    scores: dict[str, dict[str, Any]]  # of dev and test
    tuned: dict[str, Any]  # what was chosen on dev
    stages: dict[str, Artifact]  # that scored dev and test
    rounds: list[Labels]


def train(config: TrainConfig, progress: Progress = silent) -> dict[str, Any]:
    """Returns what `results.json` holds. An experiment saves its combination, or else the row that is best on dev.

    On a rank other than the first, the result is empty.
    """
    return with_team(config.trainer, partial(_tracked, config, config.checked_models(), progress)) or {}


def _tracked(config: TrainConfig, models: dict[str, ModelConfig], progress: Progress, team: Team) -> dict[str, Any]:
    out, cache, results = Path(config.out).expanduser(), cache_folder(config.cache), None
    check_replaceable(out / "system")
    out.mkdir(parents=True, exist_ok=True)
    tracker = start_tracker(config.logger, out, cache, json.loads(json.dumps(asdict(config))))
    try:
        results = _train(Run(cache, team.member.device, progress, tracker, team), config, models, out)
        tracker.log_results(results, out / "system")
    finally:
        tracker.close(succeeded=results is not None)
    return results


def _train(run: Run, config: TrainConfig, models: dict[str, ModelConfig], out: Path) -> dict[str, Any]:
    engine_name(config.search.engine, run.device)
    has_other = bool(config.data.out_of_domain)
    for model in models.values():  # a fault in these is found before the long work
        for source in set(model.first_levels(has_other)) - {OTHER}:
            saved_network(run, source, model.features.frame_shift)
        if model.encoder.name:
            pretrained_layers(model.encoder)
    inputs = find_inputs(run, config, any(model.other_domain_key(has_other) for model in models.values()))
    if inputs.train.talks:
        check_labels_replaceable(out / "labels")
    language = make_language(run, inputs, config.lm, config.passes)
    outcomes = {}
    for row, model in models.items():
        with run.named(f"{row}: " if row else ""):
            outcomes[row] = _train_and_score(run, config, model, inputs, language)
    best = min(outcomes.values(), key=lambda outcome: outcome.scores["dev"]["wer"])
    if config.combined:
        best = outcomes["ROVER"] = _combine(run, inputs, [outcomes[row] for row in config.combined])
    with run.timed("system", "evaluate"):
        save_system(out / "system", best.system)
        rounds = max([best, *outcomes.values()], key=lambda outcome: len(outcome.rounds)).rounds
        if rounds:
            write_labels(out / "labels", (best.rounds or rounds)[-1], [each.report for each in rounds])
        if config.lm.export and LARGER_LM in language.files:
            write_arpa(load_ngrams(language.files[LARGER_LM].path), out / "rescoring.arpa")

    results = {
        "wer": {name: scores["wer"] for name, scores in best.scores.items()},
        **best.tuned,
        "lm": language.figures,
        "stages": [vars(record) for record in run.records],
        **best.scores,
    }
    if rounds:
        results["labels"] = [each.report for each in rounds]
    if config.rows:
        results["rows"] = {
            row: outcome.scores | ({"hours": outcome.rounds[-1].report["hours_kept"]} if outcome.rounds else {})
            for row, outcome in outcomes.items()
        }
        if config.plot:
            draw_grid(results["rows"], config.plot, out / "rows.png")
    if config.combined:
        results["combined"] = config.combined
    write_whole(out / "results.json", json.dumps(results, indent=1) + "\n")
    write_report(results, run.tracker.curves, out / "report.html")
    return results


def _train_and_score(run: Run, config: TrainConfig, model: ModelConfig, inputs: Inputs, language: Language) -> _Outcome:
    engine = engine_name(config.search.engine, run.device)
    search, gmm_share = config.search.applied_to(model.search), model.gmm_share * (model.is_hybrid and model.sat)
    settings = Settings(search, model.adaptation, model.mllr, gmm_share=gmm_share)
    if config.logger.wer_points:
        run.dev_wer = DevProbe(run, inputs.dev, language.files[LM], language.dictionary, settings, engine)

    files, rounds = ModelRecipe(run, inputs, language, engine, config.lm.g2p).system(model, settings)

    allowed = PassSwitches(LARGER_LM in files, RNN in files, config.passes.mbr)
    dev = tune(run, "dev", Trial(files, settings, inputs.dev, engine), allowed)
    steps = steps_of(dev)
    stages = {"dev": dev, "test": evaluate(run, "test", Trial(files, settings, inputs.test, engine), steps)}
    passes = final_passes(steps)
    used = {LARGER_LM: passes.ngram, RNN: passes.rnn_share}
    saved = Saved(
        {name: path for name, path in paths_of(files).items() if used.get(name, True)}, replace(settings, passes=passes)
    )
    tuned = {"weights": vars(passes.weights), "passes": [step.name for step in steps if step.kept]}
    return _Outcome(saved, {name: figures_of(stage) for name, stage in stages.items()}, tuned, stages, rounds)


def _combine(run: Run, inputs: Inputs, members: list[_Outcome]) -> _Outcome:
    sets = {"dev": inputs.dev, "test": inputs.test}
    figures = figures_of(
        rover(run, "rover", {n: (speech, [m.stages[n] for m in members]) for n, speech in sets.items()})
    )
    voting, systems = figures.pop("voting"), [member.system for member in members if isinstance(member.system, Saved)]
    return _Outcome(SavedCombination(systems, Voting(**voting)), figures, {"voting": voting}, {}, members[0].rounds)
