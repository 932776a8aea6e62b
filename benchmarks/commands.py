"""Running and timing tedasr and its peer as whole commands."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Measured(NamedTuple):
    seconds: float
    gigabytes: float  # peak resident memory
    output: str


def measure(command: Sequence[object]) -> Measured:
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), cwd=ROOT, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{shlex.join(map(str, command))} failed\n{output}")
    return Measured(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9, output)


def tedasr(command: str, out: Path, *settings: str) -> tuple[Measured, dict[str, Any]]:
    """Runs `train`, `decode` or `align`, and reads its results if it has any."""
    (results := out / "results.json").unlink(missing_ok=True)
    measured = measure([sys.executable, "-m", "tedasr", command, *settings, f"out={out}"])
    return measured, json.loads(results.read_text()) if results.exists() else {}


def stage_seconds(results: dict[str, Any], kind: str | None = None, name: str = "") -> float:
    return sum(s["seconds"] for s in results["stages"] if kind in (None, s["kind"]) and s["name"].startswith(name))


def peer(command: str, work: Path, *arguments: object) -> dict[str, float]:
    """The wall seconds of each step that the peer prints, its `WER` if it prints one, and its peak `gigabytes`."""
    measured = measure([*shlex.split(command), work, *arguments])
    figures = re.findall(r"^(\w+): ([\d.]+)", measured.output, re.MULTILINE)
    return {"gigabytes": measured.gigabytes, **{step: float(figure) for step, figure in figures}}
