"""One piece of work a core. Torch, numba and libsndfile release the GIL, so threads are enough."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from types import ModuleType
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

QUEUED_PER_THREAD = 4


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on as many threads as torch may use: in order, a few items ahead, in the caller's autograd mode."""
    torch, threads = sys.modules.get("torch"), _threads()
    if threads == 1:
        yield from map(function, items)
        return
    grad_enabled = torch and torch.is_grad_enabled()

    def work(item: Item) -> Result:
        with torch.set_grad_enabled(grad_enabled) if torch else nullcontext():
            return function(item)

    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads, torch).submit(work, item))
            if len(pending) > QUEUED_PER_THREAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_large(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """For work that can use every thread itself, though less well: a few items go in turn, and many side by side."""
    return thread_map(function, items) if len(items) >= 2 * _threads() else map(function, items)


def _threads() -> int:
    torch = sys.modules.get("torch")  # work on text alone does not wait for it to load
    return int(torch.get_num_threads()) if torch else os.cpu_count() or 1


@cache
def _pool(threads: int, torch: ModuleType | None) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=partial(_keep_to_one_core, torch) if torch else None)


def _keep_to_one_core(torch: ModuleType) -> None:
    torch.get_num_threads()  # a thread's first use of torch resets its count, so that must come first
    torch.set_num_threads(1)
