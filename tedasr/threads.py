"""One piece of work a core. Torch, numba and libsndfile release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

QUEUED_PER_THREAD = 4


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on as many threads as torch may use: in order, a few items ahead, in the caller's autograd mode."""
    threads = torch.get_num_threads()
    if threads == 1:
        yield from map(function, items)
        return
    grad_enabled = torch.is_grad_enabled()

    def work(item: Item) -> Result:
        with torch.set_grad_enabled(grad_enabled):
            return function(item)

    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads).submit(work, item))
            if len(pending) > QUEUED_PER_THREAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=_keep_to_one_core)


def _keep_to_one_core() -> None:
    torch.get_num_threads()  # a thread's first use of torch resets its count, so that must come first
    torch.set_num_threads(1)
