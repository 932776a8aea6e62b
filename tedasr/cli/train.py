"""`tedasr train`"""

from pathlib import Path

from rich.console import Console

from tedasr.cli.console import progress, reporting
from tedasr.cli.launch import launch
from tedasr.cli.tables import tables_of
from tedasr.recipes.config import TrainConfig
from tedasr.recipes.training import train


def _train(config: TrainConfig) -> None:
    with reporting(Path(config.out, "train.log")):
        results = train(config, progress)
    if "rows" in results:
        Console(markup=False, highlight=False, emoji=False).print(
            *tables_of(results["rows"], results.get("combined", []))
        )
    wer = results["wer"]
    print(f"WER: dev {wer['dev']:.2f}%, test {wer['test']:.2f}%. The system is in {Path(config.out, 'system')}")


def main(arguments: list[str]) -> None:
    launch("train", TrainConfig, _train, arguments)
