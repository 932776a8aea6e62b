"""The hook through which long work reports how far it is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")

# Given a description and a total, it opens a task, and gives the function that advances it.
Progress = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]


def silent(description: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
    return nullcontext(lambda amount: None)


def track(progress: Progress, description: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    with progress(description, total) as advance:
        for item in items:
            advance(1)
            yield item
