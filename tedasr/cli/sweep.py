"""A sweep's trials each leave a record, wherever they run, and the driver makes a table of them."""

import json
import sys
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig
from rich.console import Console

from tedasr.cli.tables import table_of
from tedasr.recipes.placement import is_follower
from tedasr.recipes.settings import TrainerConfig

RECORD = "trial.json"


def record_trial(out: Path, settings: list[str], wer: dict[str, float] | None, error: str | None) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / RECORD).write_text(json.dumps({"trial": out.name, "settings": settings, "wer": wer, "error": error}))


class SweepTable(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.folder = Path(config.hydra.sweep.dir)
        self.leads = not is_follower(TrainerConfig(**config.trainer))
        for earlier in self.folder.glob(f"*/{RECORD}") if self.leads else ():
            earlier.unlink()

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        if not self.leads:
            return
        trials = [json.loads(path.read_text()) for path in self.folder.glob(f"*/{RECORD}")]
        trials.sort(key=lambda trial: (trial["wer"] is None, (trial["wer"] or {}).get("dev"), trial["trial"].zfill(9)))
        (self.folder / "sweep.json").write_text(json.dumps(trials, indent=1) + "\n")
        table = table_of("Trials by dev WER", "settings", "trial", "dev", "test")
        for trial in trials:
            own = (each for each in trial["settings"] if not all(each in other["settings"] for other in trials))
            wers = [f"{wer:.2f}" for wer in trial["wer"].values()] if trial["wer"] else ["failed", ""]
            table.add_row(" ".join(own), trial["trial"], *wers)
        Console(markup=False, highlight=False, emoji=False).print(table)
        if failed := [trial for trial in trials if trial["error"]]:
            sys.exit(
                f"Error: {len(failed)} of {len(trials)} trials failed. Trial {failed[0]['trial']}: {failed[0]['error']}"
            )
