"""A whole training run, from its configuration to `out/system` and `out/results.json`."""

import json
import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from tedasr.recipes.alignment_stages import AlignmentSetup
from tedasr.recipes.cache import Artifact, Files, paths_of
from tedasr.recipes.config import LmConfig, ModelConfig, ModelKind, TrainConfig
from tedasr.recipes.evaluation_stages import DevProbe, Trial, evaluate
from tedasr.recipes.gmm_recipe import GmmRecipe
from tedasr.recipes.inputs import Inputs, find_inputs
from tedasr.recipes.language import measure_lm, read_lm, train_lm
from tedasr.recipes.network_recipe import NetworkRecipe
from tedasr.recipes.progress import Progress, silent
from tedasr.recipes.run import FIGURES, Run
from tedasr.recipes.saving import check_replaceable, save_system
from tedasr.recipes.system import Settings
from tedasr.recipes.tracking import Tracker
from tedasr.search.selection import engine_name
from tedasr.search.word_lattice import Weights

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Outcome:
    files: Files
    settings: Settings
    scores: dict[str, dict[str, Any]]  # of dev and test


def train(config: TrainConfig, progress: Progress = silent) -> dict[str, Any]:
    """Returns what `results.json` holds. Of an experiment's rows, the best on dev is the system that is saved."""
    models, out = config.checked_models(), Path(config.out).expanduser()
    check_replaceable(out / "system")
    out.mkdir(parents=True, exist_ok=True)
    cache = Path(config.cache).expanduser() if config.cache else user_cache_path("tedasr")
    tracker = Tracker(config.logger, out, json.loads(json.dumps(asdict(config))))
    results = None
    try:
        results = _train(Run(cache, config.trainer.device(), progress, tracker), config, models, out)
        tracker.logger.log_metrics({f"wer/{name}": wer for name, wer in results["wer"].items()})
    finally:
        tracker.close(succeeded=results is not None)
    return results


def _train(run: Run, config: TrainConfig, models: dict[str, ModelConfig], out: Path) -> dict[str, Any]:
    engine_name(config.search.engine, run.device)
    inputs = find_inputs(run, config, any(model.needs_other_domain for model in models.values()))
    lm = _language_model(run, inputs, config.lm)
    lm_figures = _figures(measure_lm(run, "perplexity", lm, inputs.dictionary, inputs.dev))
    if mute := lm_figures["words_not_in_lexicon"]:
        log.warning("The lexicon lacks %d of the language model's words, so they cannot be recognised.", mute)
    outcomes = {}
    for row, model in models.items():
        with run.named(f"{row}: " if row else ""):
            outcomes[row] = _train_and_score(run, config, model, inputs, lm)
    best = min(outcomes.values(), key=lambda outcome: outcome.scores["dev"]["wer"])
    with run.timed("system", "evaluate"):
        save_system(out / "system", paths_of(best.files), best.settings)

    results = {
        "wer": {name: scores["wer"] for name, scores in best.scores.items()},
        "weights": vars(best.settings.weights),
        "lm": lm_figures,
        "stages": [vars(record) for record in run.records],
        **best.scores,
    }
    if config.rows:
        results["rows"] = {row: outcome.scores for row, outcome in outcomes.items()}
    (out / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    return results


def _train_and_score(run: Run, config: TrainConfig, model: ModelConfig, inputs: Inputs, lm: Artifact) -> _Outcome:
    engine = engine_name(config.search.engine, run.device)
    settings = Settings(config.search.applied_to(model.search), model.adaptation, model.mllr)
    if config.logger.wer_points:
        run.dev_wer = DevProbe(run, inputs.dev, lm, inputs.dictionary, settings, engine)
    gmm = GmmRecipe(run, model, inputs, lm, AlignmentSetup(inputs.dictionary, model.gmm.alignment, engine), settings)
    files = {
        ModelKind.gmm: gmm.system,
        ModelKind.hybrid: NetworkRecipe(gmm).hybrid,
        ModelKind.hybrid_mlan: NetworkRecipe(gmm).hybrid_mlan,
    }[model.kind]()

    dev = _figures(evaluate(run, "dev", Trial(files, settings, inputs.dev, engine), tune_weights=True))
    settings = replace(settings, weights=Weights(**dev.pop("weights")))
    test = _figures(evaluate(run, "test", Trial(files, settings, inputs.test, engine), tune_weights=False))
    del test["weights"]
    return _Outcome(files, settings, {"dev": dev, "test": test})


def _language_model(run: Run, inputs: Inputs, config: LmConfig) -> Artifact:
    if inputs.arpa:
        return read_lm(run, "language_model", inputs.arpa, inputs.dictionary)
    text = inputs.texts or inputs.train
    return train_lm(run, "language_model", text, inputs.dictionary, config.order, config.max_ngrams)


def _figures(stage: Artifact) -> dict[str, Any]:
    return dict(json.loads((stage.folder / FIGURES).read_text()))
