"""A whole training run, from its configuration to `out/system` and `out/results.json`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from tedasr.recipes import system_files
from tedasr.recipes.cache import Artifact
from tedasr.recipes.config import LmConfig, TrainConfig
from tedasr.recipes.evaluation_stages import FIGURES, DevProbe, Parts, evaluate
from tedasr.recipes.gmm_stages import AlignmentSetup
from tedasr.recipes.inputs import Inputs, find_inputs
from tedasr.recipes.language import build_graph, measure_lm, read_lm, train_lm
from tedasr.recipes.models import Recipe
from tedasr.recipes.progress import Progress, silent
from tedasr.recipes.run import Run
from tedasr.recipes.system import check_replaceable, save_system
from tedasr.recipes.tracking import CURVE, Tracker
from tedasr.search.selection import engine_name
from tedasr.search.word_lattice import Weights


def train(config: TrainConfig, progress: Progress = silent) -> dict[str, Any]:
    """Returns what `results.json` holds."""
    config.check()
    out = Path(config.out).expanduser()
    check_replaceable(out / "system")
    out.mkdir(parents=True, exist_ok=True)
    cache = Path(config.cache).expanduser() if config.cache else user_cache_path("tedasr")
    tracker = Tracker(config.logger, out, json.loads(json.dumps(asdict(config))))
    results = None
    try:
        results = _train(Run(cache, config.trainer.device(), progress, tracker), config, out)
        tracker.logger.log_metrics({f"wer/{name}": wer for name, wer in results["wer"].items()})
    finally:
        tracker.close(succeeded=results is not None)
    return results


def _train(run: Run, config: TrainConfig, out: Path) -> dict[str, Any]:
    engine, search = engine_name(config.search.engine, run.device), config.search.applied_to(config.model.search)
    inputs = find_inputs(run, config)
    lm = _language_model(run, inputs, config.lm)
    lm_figures = _figures(measure_lm(run, "perplexity", lm, inputs.dev))
    if config.logger.wer_points:
        run.dev_wer = DevProbe(run, inputs.dev, lm, inputs.dictionary, search, engine)

    setup = AlignmentSetup(inputs.dictionary, config.model.gmm.alignment, engine)
    trained = Recipe(run, config.model, setup, inputs.train).train(inputs.out_of_domain)
    graph = build_graph(run, "graph", lm, inputs.dictionary, trained.hmm)
    parts = Parts(trained.data.features, trained.model, graph, search)
    dev = _figures(evaluate(run, "dev", parts, inputs.dev, engine, None))
    weights = Weights(**dev.pop("weights"))
    with run.timed("system", "evaluate"):
        files = [lm.folder / system_files.LM, *parts.features.folder.glob(f"{system_files.FEATURES}.*")]
        files += [file for part in (parts.model, graph) for file in part.folder.iterdir() if file.name != CURVE]
        save_system(out / "system", sorted(files), search, weights)
    test = _figures(evaluate(run, "test", parts, inputs.test, engine, weights))
    del test["weights"]

    results = {
        "wer": {"dev": dev.pop("wer"), "test": test.pop("wer")},
        "oracle_wer": {"dev": dev.pop("oracle_wer"), "test": test.pop("oracle_wer")},
        "errors": {"dev": dev, "test": test},
        "weights": vars(weights),
        "lm": lm_figures,
        "stages": [vars(record) for record in run.records],
    }
    (out / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    return results


def _language_model(run: Run, inputs: Inputs, config: LmConfig) -> Artifact:
    if inputs.arpa:
        return read_lm(run, "language_model", inputs.arpa, inputs.dictionary)
    text = inputs.texts or inputs.train
    return train_lm(run, "language_model", text, inputs.dictionary, config.order, config.max_ngrams)


def _figures(stage: Artifact) -> dict[str, Any]:
    return dict(json.loads((stage.folder / FIGURES).read_text()))
