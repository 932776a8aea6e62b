"""`tedasr score`. It has few keys and must answer at once, so it does without Hydra."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tedasr.cli.keys import read_keys
from tedasr.errors import InputError
from tedasr.scoring.report import score

KEYS = ("ref", "hyp", "other", "normalise", "format")
CHOICES = {"normalise": ("true", "false"), "format": ("text", "json")}
COLUMNS = ("words", "correct", "substituted", "deleted", "inserted")


def main(arguments: list[str]) -> None:
    settings = _settings(arguments)
    ref, hyp = (Path(settings[key]).expanduser() for key in KEYS[:2])
    other = Path(settings["other"]).expanduser() if "other" in settings else None
    figures = score(ref, hyp, other, settings.get("normalise") != "false")
    print(json.dumps(figures, indent=1) if settings.get("format") == "json" else "\n".join(_lines(figures)))


def _settings(arguments: list[str]) -> dict[str, str]:
    settings = read_keys(arguments, KEYS)
    for key, value in settings.items():
        if value not in CHOICES.get(key, [value]):
            raise InputError(f"There is no {key}={value}. Choose from {', '.join(CHOICES[key])}.")
    for key in {"ref", "hyp"} - settings.keys():
        raise InputError(f"{key} is needed. Add {key}=PATH to the command.")
    return settings


def _lines(figures: dict[str, Any]) -> Iterator[str]:
    rows = [*figures["talks"].items(), ("total", figures)]
    width = max(len(name) for name, _ in rows)
    yield f"{'talk':{width}}" + "".join(f"{column:>12}" for column in (*COLUMNS, "WER"))
    for name, row in rows:
        yield f"{name:{width}}" + "".join(f"{row[column]:12}" for column in COLUMNS) + f"{row['wer']:12.2f}"
    yield ""
    for kind in ("confusions", "deletions", "insertions"):
        if figures[kind]:
            yield f"Commonest {kind}: " + ", ".join(f"{' > '.join(words)} ({n})" for *words, n in figures[kind])
    if (entropy := figures.get("normalised_cross_entropy")) is not None:
        yield f"Normalised cross-entropy of the confidences: {entropy:.3f}"
    if other := figures.get("other"):
        yield f"The other has {other['wer']:.2f}%, a difference of {other['difference']:+.2f}{_interval(other)}"
    yield f"WER: {figures['wer']:.2f}%{_interval(figures)}"


def _interval(figures: dict[str, Any]) -> str:
    return " (95% interval {:.2f} to {:.2f})".format(*figures["interval"]) if figures["interval"] else ""
