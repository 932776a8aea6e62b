"""Progress bars and log lines on the terminal."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import progress as bars
from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_display = bars.Progress(
    bars.TextColumn("{task.description}", markup=False),
    bars.BarColumn(),
    bars.TaskProgressColumn(),
    bars.TimeElapsedColumn(),
    bars.TextColumn("remaining"),
    bars.TimeRemainingColumn(),
    console=console,
    transient=True,
    refresh_per_second=2,
    disable=not console.is_terminal,
)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    task = _display.add_task(description, total=total)
    try:
        yield lambda amount: _display.advance(task, amount)
    finally:
        _display.remove_task(task)


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(self.format(record), style="yellow" if record.levelno >= logging.WARNING else None)


@contextmanager
def reporting(log_file: Path | None = None) -> Iterator[None]:
    """Show progress and the package's log, and keep the log in a file too."""
    log = logging.getLogger("tedasr")
    log.setLevel(logging.INFO)
    handlers = [_ConsoleHandler(), *([logging.FileHandler(log_file, encoding="utf-8", delay=True)] if log_file else [])]
    for handler in handlers:
        log.addHandler(handler)
    try:
        with _display:
            yield
    finally:
        for handler in handlers:
            log.removeHandler(handler)
            handler.close()
