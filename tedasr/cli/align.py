"""`tedasr align`"""

from tedasr.cli.console import progress, reporting
from tedasr.cli.launch import launch
from tedasr.recipes.aligning import AlignConfig, align


def _align(config: AlignConfig) -> None:
    with reporting():
        tallies = align(config, progress)
    if tallies is not None:
        found, spoken = sum(each.found for each in tallies.values()), sum(each.spoken for each in tallies.values())
        print(f"{found} of {spoken} words were found. Their times are in {config.out}")


def main(arguments: list[str]) -> None:
    launch("align", AlignConfig, _align, arguments)
