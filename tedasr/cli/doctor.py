"""`tedasr doctor`"""

import logging
import platform
import sys
from importlib import metadata

import torch

from tedasr.cli.keys import read_keys
from tedasr.neural.precision import fastest_dtype
from tedasr.recipes.cache import cache_folder
from tedasr.recipes.settings import TrainerConfig
from tedasr.search.selection import EngineName, engine_name

K2_SITE = "https://k2-fsa.github.io/k2"


def main(arguments: list[str]) -> None:
    read_keys(arguments, ())
    logging.getLogger("tedasr").addHandler(logging.StreamHandler(sys.stdout))
    device = TrainerConfig().device()
    gpus = [torch.cuda.get_device_name(number) for number in range(torch.cuda.device_count())]
    lines = {
        "tedasr": _version("tedasr"),
        "Python": platform.python_version(),
        "torch": torch.__version__,
        "CUDA": f"{torch.version.cuda}; {', '.join(gpus) or 'no GPU was found'}"
        if torch.version.cuda
        else "not in this torch",
        "device": f"{device}, with {torch.get_num_threads()} CPU threads; networks in {fastest_dtype(device)}",
        "k2": _version("k2"),
        "engine": f"search.engine=auto takes {engine_name(EngineName.auto, device)}",
        "transformers": _version("transformers"),
        "cache": cache_folder(None),
    }
    print("\n".join(f"{name:14}{value}" for name, value in lines.items()))
    print("\nk2 is needed only to search on a GPU. The one for this torch:")
    print(k2_command(torch.__version__, torch.version.cuda))


def k2_command(torch_version: str, cuda: str | None) -> str:
    """A wheel's version holds the day on which it was built, so the command looks up the latest in k2's index."""
    index, build = (f"{K2_SITE}/cuda.html", f"cuda{cuda}") if cuda else (f"{K2_SITE}/cpu.html", "cpu")
    pattern = f"1[.][0-9.]*dev[0-9]*+{build}.torch{torch_version.partition('+')[0]}-"
    latest = f"curl -fsSL {index} | grep -o '{pattern}' | sort -V | tail -n 1 | tr -d -"
    return f'pip install --no-deps --find-links {index} "k2==$({latest})"'


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
