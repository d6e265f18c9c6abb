"""Spread independent runs over threads. onnxruntime releases the GIL while it runs."""

import functools
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """The calling thread works too, so a small job never queues behind another caller's big one."""
    if min(threads, len(items)) < 2:
        return [function(item) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}

    def work() -> None:
        try:
            while taken := _take(waiting):
                results[taken[0]] = function(taken[1])
        finally:
            waiting.clear()  # an error or Ctrl-C stops the others as well

    pool = _pool(threads - 1, os.getpid())
    helpers = []
    with suppress(RuntimeError):  # pools close when the main thread ends, and callers may go on
        for _ in range(min(threads, len(items)) - 1):
            helpers.append(pool.submit(work))
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]


def _take(waiting: deque[Item]) -> Item | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


@functools.cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """One per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(size, thread_name_prefix="kse-edge")
