"""An experiment's results, as the tables of its paper."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.table import Table

from tedasr.recipes.figures import GRID

KINDS = ("correct", "substituted", "deleted", "inserted")
MOST_COLUMNS = 6


def tables_of(rows: dict[str, Any], combined: list[str]) -> Iterator[Table]:
    """A row named `a / b` also stands at row a and column b of a grid."""
    names = list(rows)
    for first in range(0, len(names), MOST_COLUMNS):
        yield _talk_table({name: rows[name] for name in names[first : first + MOST_COLUMNS]})
    yield _summary_table(rows)
    if cells := {tuple(name.split(GRID, 1)): scores for name, scores in rows.items() if GRID in name}:
        yield _grid(
            "WER on dev, and on test", {at: f"{s['dev']['wer']:.1f}, {s['test']['wer']:.1f}" for at, s in cells.items()}
        )
    if combined:
        passes = {
            (name, step): f"{wer:.1f}, {rows[name]['test']['wer_after'][step]:.1f}"
            for name in (*combined, "ROVER")
            for step, wer in rows[name]["dev"]["wer_after"].items()
        }
        yield _grid("WER after each pass on dev, and on test", passes)


def _summary_table(rows: dict[str, Any]) -> Table:
    hours = ["hours"] * any("hours" in scores for scores in rows.values())
    table = table_of("WER, and test words in per cent", "", *hours, "dev", "test", *KINDS)
    for name, scores in rows.items():
        shares = (100 * scores["test"][kind] / max(scores["test"]["words"], 1) for kind in KINDS)
        kept = [f"{scores[key]:.2f}" if key in scores else "" for key in hours]
        table.add_row(name, *kept, *(f"{each:.1f}" for each in (scores["dev"]["wer"], scores["test"]["wer"], *shares)))
    return table


def _grid(title: str, cells: dict[Any, str]) -> Table:
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    table = table_of(title, "", *columns)
    for row in rows:
        table.add_row(row, *(cells.get((row, column), "") for column in columns))
    return table


def _talk_table(rows: dict[str, Any]) -> Table:
    table = table_of("Test WER by talk", "talk", *rows)
    columns = [scores["test"]["talks"] for scores in rows.values()]
    for talk in columns[0]:
        table.add_row(talk, *(f"{column[talk]['wer']:.1f}" for column in columns))
    return table


def table_of(title: str, first: str, *others: str) -> Table:
    table = Table(first, title=title, box=box.SIMPLE)
    for heading in others:
        table.add_column(heading, justify="right")
    return table
