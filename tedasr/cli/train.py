"""`tedasr train`"""

from pathlib import Path

from tedasr.cli.console import progress, reporting
from tedasr.cli.launch import launch
from tedasr.recipes.config import TrainConfig
from tedasr.recipes.training import train


def _train(config: TrainConfig) -> None:
    with reporting(Path(config.out, "train.log")):
        wer = train(config, progress)["wer"]
    print(f"WER: dev {wer['dev']:.2f}%, test {wer['test']:.2f}%. The system is in {Path(config.out, 'system')}")


def main(arguments: list[str]) -> None:
    launch("train", TrainConfig, _train, arguments)
