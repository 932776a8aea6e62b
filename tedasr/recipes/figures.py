"""The figures that a run draws."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

GRID = " / "  # a row named `a / b` stands at row a and column b of a grid


def draw_accuracies(rounds: list[dict[str, Any]], path: Path) -> None:
    with _axes(path) as axes:
        accuracies = [[talk["accuracy"] for talk in each["talks"]] for each in rounds]
        axes.hist(accuracies, range(0, 105, 5), label=[f"round {number + 1}" for number in range(len(rounds))])
        axes.set(xlabel="word accuracy against the subtitles (%)", ylabel="talks", xlim=(0, 100))


def draw_grid(rows: dict[str, Any], label: str, path: Path) -> None:
    """A line for each column."""
    lines = defaultdict[str, dict[str, float]](dict)
    for name, scores in rows.items():
        place, _, column = name.partition(GRID)
        lines[column][place] = scores["dev"]["wer"]
    with _axes(path) as axes:
        for column, points in lines.items():
            axes.plot(list(points), list(points.values()), marker="o", label=column or "dev")
        axes.set(xlabel=label, ylabel="dev WER (%)")


@contextmanager
def _axes(path: Path) -> Iterator[Any]:
    from matplotlib.figure import Figure  # slow to import

    figure = Figure((6, 3.5), layout="constrained")
    yield (axes := figure.subplots())
    axes.legend()
    figure.savefig(path, dpi=150)
