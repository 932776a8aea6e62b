"""`tedasr cache`"""

from collections import defaultdict

from tedasr.cli.keys import read_keys
from tedasr.errors import InputError
from tedasr.recipes.cache import cache_folder
from tedasr.recipes.upkeep import prune, stored_stages


def main(arguments: list[str]) -> None:
    settings = read_keys(arguments, ("cache", "keep_gb", "keep_days"))
    folder = cache_folder(settings.pop("cache", None))
    if limits := {key: _number(key, value) for key, value in settings.items()}:
        removed = prune(folder, 1e9 * limits.get("keep_gb", float("inf")), limits.get("keep_days", float("inf")))
        print(f"Removed {len(removed)} stages, {sum(each.size for each in removed) / 1e9:.2f} GB.")
    kinds = defaultdict(list)
    for stage in stored_stages(folder):
        kinds[stage.folder.name.rpartition("-")[0]].append(stage.size)
    for kind, sizes in sorted(kinds.items(), key=lambda item: -sum(item[1])):
        print(f"{sum(sizes) / 1e9:8.2f} GB {len(sizes):5}  {kind}")
    print(f"{sum(map(sum, kinds.values())) / 1e9:8.2f} GB of stages in {folder}")


def _number(key: str, value: str) -> float:
    if not value.replace(".", "", 1).isdecimal():
        raise InputError(f"{key}={value} is out of range. Give a number from 0 up.")
    return float(value)
