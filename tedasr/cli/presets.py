"""A user's own folder of presets. Hydra's own settings can name code to run, so such a folder may hold none."""

import glob
import re
from pathlib import Path

import yaml

from tedasr.errors import InputError

FOLDER_OPTIONS = ("--config-dir", "-cd")
REPLACING_OPTIONS = ("--config-path", "-cp", "--experimental-rerun")
_REFERENCE = re.compile(r"\$\{([\w.]+|now:[%\w-]*)\}")
_PRESET_NAME = re.compile(r"(override |optional )*/?\w[\w.-]*(/\w[\w.-]*)*(@[\w.]+)?")


def check_arguments(arguments: list[str]) -> None:
    """The parser takes any unique start of an option for the whole."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        option, _, value = argument.partition("=")
        if len(option) > 2 and any(each.startswith(option) for each in REPLACING_OPTIONS):
            raise InputError(f"{option} is not supported. Add your own presets with --config-dir FOLDER.")
        if len(option) > 2 and any(each.startswith(option) for each in FOLDER_OPTIONS):
            check_presets(Path(value or following))
        if option.lstrip("+") == "hydra.searchpath":
            raise InputError("hydra.searchpath is not supported. Add your own presets with --config-dir FOLDER.")


def check_presets(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of presets. Check the path.")
    for name in glob.glob("**/*.y*ml", root_dir=folder, recursive=True):  # noqa: PTH207 (pathlib's skips links)
        try:
            text = (path := folder / name).read_text(encoding="utf-8-sig")
            preset = yaml.safe_load(text)
        except (yaml.YAMLError, UnicodeError) as error:
            raise InputError(f"{path} is not YAML in UTF-8 ({' '.join(str(error).split())}). Mend it.") from None
        headers = [line for line in text.splitlines() if "@package" in line]
        own = preset if isinstance(preset, dict) else {}
        defaults = _strings(own.get("defaults"))
        if re.search(r"\bhydra\b", " ".join([name, *headers, *map(str, own), *defaults])):
            raise InputError(f"{path} sets Hydra's own keys, which a preset may not. Give those in the command.")
        if any("${" in _REFERENCE.sub("", each) for each in _strings(preset)):
            raise InputError(f"{path} calls a resolver, which a preset may not. Give that value in the command.")
        for entry in defaults:
            if not _PRESET_NAME.fullmatch(entry):
                raise InputError(f"{path}: '{entry}' is not the plain name of a preset. Mend its defaults.")


def _strings(value: object) -> list[str]:
    parts = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    return [value] if isinstance(value, str) else [text for part in parts for text in _strings(part)]
