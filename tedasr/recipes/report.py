"""`report.html`: one page, with no script and no link, of all that a run measured."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

PLOTTED = ("log_likelihood", "loss", "held_out_loss", "dev_wer", "frame_phone_accuracy", "frame_accuracy")
SLOWEST_STAGES = 15


def write_report(results: dict[str, Any], curves: dict[str, list[dict[str, float]]], path: Path) -> None:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    kinds = defaultdict[str, float](float)
    for stage in results["stages"]:
        kinds[stage["kind"]] += stage["seconds"]
    slowest = sorted(results["stages"], key=lambda stage: -stage["seconds"])[:SLOWEST_STAGES]
    page = template.render(results, curves=list(_drawn(curves)), kinds=kinds, slowest=slowest)
    path.write_text(page, encoding="utf-8", errors="replace")


def _drawn(curves: dict[str, list[dict[str, float]]]) -> Iterator[dict[str, Any]]:
    """Each curve as the points of a line in a square of 100."""
    for stage, points in curves.items():
        for metric in PLOTTED:
            pairs = np.array(
                [(point["step"], point[metric]) for point in points if np.isfinite(point.get(metric, np.nan))]
            )
            if len(pairs) > 1:
                scaled = 100 * (pairs - pairs.min(0)) / np.ptp(pairs, axis=0).clip(1e-12)
                line = " ".join(f"{x:.1f},{100 - y:.1f}" for x, y in scaled)
                yield {"stage": stage, "metric": metric, "line": line, "first": pairs[0], "last": pairs[-1]}
