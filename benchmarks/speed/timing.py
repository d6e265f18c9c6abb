"""Time several contenders on the same items, taking turns so that all meet the same noise."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import numpy as np

BLOCK_SECONDS = 0.3
# Cold caches and sleeping threads cost a few milliseconds, which a call this long cannot show.
_SELF_WARMING_SECONDS = 1.0

# Does the work for the item with this index.
Call = Callable[[int], Any]


@dataclass
class Timings:
    seconds: dict[int, list[float]] = field(default_factory=dict)  # by item
    results: dict[int, Any] = field(default_factory=dict)

    @property
    def calls(self) -> int:
        return sum(map(len, self.seconds.values()))

    def percentile(self, percent: float) -> float:
        return float(np.percentile(np.concatenate(list(self.seconds.values())), percent))

    def typical(self, item: int) -> float:
        return median(self.seconds[item])

    def per_second(self) -> float:
        return len(self.seconds) / sum(map(self.typical, self.seconds))

    def latency(self) -> dict[str, float]:
        return {
            "calls": self.calls,
            "p50_ms": 1000 * self.percentile(50),
            "p95_ms": 1000 * self.percentile(95),
            "documents_per_s": self.per_second(),
        }

    def speedup_over(self, other: "Timings") -> float:
        """On the items that both have run, as a slow contender may not reach them all."""
        shared = self.seconds.keys() & other.seconds.keys()
        return sum(map(other.typical, shared)) / sum(map(self.typical, shared))


def interleave(calls: Mapping[str, Call], items: int, rounds: int) -> dict[str, Timings]:
    """In each round, every contender gets a pause, a warm-up call and a block of timed calls."""
    timings = {name: Timings() for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            settle()
            _run_block(call, items, timings[name])
    return timings


def settle() -> None:
    """Wait, a second at most, until no thread pool is still spinning on the cores."""
    pause = 0.02
    for _ in range(50):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return


def _run_block(call: Call, items: int, timings: Timings) -> None:
    """Goes on from the item at which the contender's last block stopped."""
    warming, spent = True, 0.0
    while spent < BLOCK_SECONDS:
        item = timings.calls % items
        start = time.perf_counter()
        result = call(item)
        seconds = time.perf_counter() - start
        if not warming or seconds > _SELF_WARMING_SECONDS:
            timings.seconds.setdefault(item, []).append(seconds)
            timings.results[item] = result
            spent += seconds
        warming = False
