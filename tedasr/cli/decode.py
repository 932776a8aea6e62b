"""`tedasr decode`"""

from tedasr.cli.console import progress, reporting
from tedasr.cli.launch import launch
from tedasr.recipes.decoding import DecodeConfig, decode


def _decode(config: DecodeConfig) -> None:
    with reporting():
        figures = decode(config, progress)
    if figures is not None:
        scores = f"WER: {figures['wer']:.2f}%. " if figures else ""
        print(f"{scores}The transcripts are in {config.out}")


def main(arguments: list[str]) -> None:
    launch("decode", DecodeConfig, _decode, arguments)
