"""Paths as the shell hands them over, in the form that Hydra's grammar needs."""

import re
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

_ONE_PATH = {
    "out",
    "cache",
    "system",
    "audio",
    "transcript",
    "data.root",
    "data.lexicon",
    "data.lm_arpa",
    "lm.arpa",
    "words",
    "model.encoder.name",
}
_PATH_LISTS = {
    "data.train",
    "data.dev",
    "data.test",
    "data.out_of_domain",
    "data.lm_text",
    "lm.text",
    "lm.out_of_domain",
}
_NEVER_SWEPT = {"out", "cache"}
_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|\[[^\]]*\](?=\s*(?:,|$))|[^,]+)""")


def quote_paths(arguments: list[str]) -> list[str]:
    """In a sweep, commas part the choices, unless the whole value names a file.

    >>> quote_paths(["audio=Séance 2 (final), v1.wav", "lm.text=[a b.txt,2024_01]", "search.beam=10"])
    ["audio='Séance 2 (final), v1.wav'", "lm.text=['a b.txt','2024_01']", 'search.beam=10']
    """
    sweep = any(each in ("-m", "--multirun") or each.startswith("sweep=") for each in arguments)
    done = []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if equals and (name := key.lstrip("+")) in _ONE_PATH | _PATH_LISTS:
            choices = _items(value) if sweep and name not in _NEVER_SWEPT and not _exists(value) else [value]
            argument = f"{key}={','.join(_value(choice, name in _PATH_LISTS) for choice in choices)}"
        done.append(argument)
    return done


def _value(text: str, may_be_list: bool) -> str:
    if not _exists(text):
        if text == "null":
            return text
        if may_be_list and text.startswith("[") and text.endswith("]"):
            return f"[{','.join(_value(item, False) for item in _items(text[1:-1]))}]"
        if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
            text = text[1:-1]
    if text.startswith("~/"):  # not every shell expands it after an equals sign
        text = str(Path(text).expanduser())
    return quoted(text)


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", "\\${"), Quote.single).with_quotes()


def _items(text: str) -> list[str]:
    return [item.strip() for item in _ITEM.findall(text)]


def _exists(text: str) -> bool:
    try:
        return bool(text) and Path(text).exists()
    except OSError:  # too long to be a name
        return False
