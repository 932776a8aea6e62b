"""An experiment's results, as the tables of its paper."""

from typing import Any

from rich import box
from rich.table import Table

KINDS = ("correct", "substituted", "deleted", "inserted")


def summary_table(rows: dict[str, Any]) -> Table:
    table = _table("WER, and test words in per cent", "", "dev", "test", *KINDS)
    for name, scores in rows.items():
        shares = (100 * scores["test"][kind] / max(scores["test"]["words"], 1) for kind in KINDS)
        table.add_row(name, *(f"{figure:.1f}" for figure in (scores["dev"]["wer"], scores["test"]["wer"], *shares)))
    return table


def talk_table(rows: dict[str, Any]) -> Table:
    table = _table("Test WER by talk", "talk", *rows)
    columns = [scores["test"]["talks"] for scores in rows.values()]
    for talk in columns[0]:
        table.add_row(talk, *(f"{column[talk]['wer']:.1f}" for column in columns))
    return table


def _table(title: str, first: str, *others: str) -> Table:
    table = Table(first, title=title, box=box.SIMPLE)
    for heading in others:
        table.add_column(heading, justify="right")
    return table
