"""One queue at the model, which scores its requests in short steps."""

import asyncio
import time
from bisect import bisect_left
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.options import Options
from kse_edge.runtime.ranking.tasks import Task
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.server import limits
from kse_edge.runtime.server.jobs import Job, Outcome, Progress
from kse_edge.runtime.server.refusals import busy

Result = TypeVar("Result")

# How long a short text or a cancellation waits for the step in hand.
_STEP_SECONDS = 0.3
# A step ends with idle cores, which wait for its last window. So a crowd gets fewer, longer steps.
_CROWD, _CROWD_STEP_SECONDS = 4, 0.7
_FIRST_TOKENS_A_SECOND = 1_000  # for each thread; low, since a first step also warms the model up
_MIN_STEP_TOKENS, _MAX_STEP_TOKENS = 100, 64_000
# What one more text in a batch costs, however short it is.
_ENTRY_CHARS = 50


@dataclass(eq=False)
class _Place:
    size: int
    tasks: list[Task]
    scored: asyncio.Future[None] = field(default_factory=asyncio.Future)


class FairQueue:
    """Steps go in turn to the shortest requests and to the oldest, so neither kind waits long.

    Used from the event loop alone. Cancelling a call of `run` withdraws its request.
    """

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self._counts = [0 for _ in limits.MAX_STARTED_REQUESTS]
        self._admissions = [asyncio.Semaphore(count) for count in limits.MAX_STARTED_REQUESTS]
        # A thread for each size splits texts and writes answers, away from the model's.
        self._helpers = [ThreadPoolExecutor(1) for _ in limits.MAX_STARTED_REQUESTS]
        self._model_thread = ThreadPoolExecutor(1)
        self._places: list[_Place] = []
        self._stepper: asyncio.Task[None] | None = None
        self._tokens_a_second: float = _FIRST_TOKENS_A_SECOND * extractor.threads

    async def run(
        self, job: Job, write: Callable[[Job, list[Outcome]], Result], progress: Progress
    ) -> Result:
        """Score the job, and give its outcomes to `write`. A full queue refuses it at once."""
        chars = sum(len(entry.document.text) + _ENTRY_CHARS for entry in job.entries)
        size = bisect_left(limits.SIZE_CHARS, chars - _ENTRY_CHARS)
        if self._counts[size] >= limits.MAX_QUEUED_REQUESTS + limits.MAX_STARTED_REQUESTS[size]:
            raise busy()
        self._counts[size] += 1
        progress.stage = "waiting"
        try:
            async with self._admissions[size]:
                start = partial(self._start, job.options)
                started = [await self._aside(size, partial(start, each)) for each in job.entries]
                progress.tasks = [each for each in started if isinstance(each, Task)]
                await self._score(_Place(size, progress.tasks))
                return await self._aside(size, lambda: write(job, list(map(_outcome, started))))
        finally:
            self._counts[size] -= 1
            progress.tasks = []

    def _start(self, options: Options, entry: Entry) -> Task | str:
        try:
            return entry.error or self._extractor.start(options.request(entry.document))
        except ValueError as error:
            return str(error)

    async def _aside(self, size: int, work: Callable[[], Result]) -> Result:
        if size == 0:
            return work()  # quicker than handing it over
        return await asyncio.wrap_future(self._helpers[size].submit(work))

    async def _score(self, place: _Place) -> None:
        self._places.append(place)
        if self._stepper is None or self._stepper.done():
            self._stepper = asyncio.create_task(self._take_steps())
        try:
            await place.scored
        finally:
            self._places.remove(place)

    async def _take_steps(self) -> None:
        oldest_was_passed = False
        while waiting := [place for place in self._places if not place.scored.done()]:
            shortest = min(place.size for place in waiting)
            turn = [place for place in waiting if oldest_was_passed or place.size == shortest]
            oldest_was_passed = turn[0] is not waiting[0]
            tasks = [task for place in turn for task in place.tasks]
            seconds = _CROWD_STEP_SECONDS if sum(self._counts) >= _CROWD else _STEP_SECONDS
            step = asyncio.wrap_future(self._model_thread.submit(self._step, tasks, seconds))
            await asyncio.wait([step])
            for place in turn:
                _settle(place, step.exception())
            await asyncio.sleep(0)  # lets the answered requests make room for the next step's

    def _step(self, tasks: list[Task], seconds: float) -> None:
        """Sizes the next step by this one, since models and machines differ a hundredfold."""
        tokens = min(max(int(seconds * self._tokens_a_second), _MIN_STEP_TOKENS), _MAX_STEP_TOKENS)
        started = time.perf_counter()
        self._extractor.step(tasks, tokens)
        taken = time.perf_counter() - started
        if taken > seconds or not all(task.is_done for task in tasks):  # or it ran out of work
            self._tokens_a_second = tokens / max(taken, seconds / 2)


def _settle(place: _Place, error: BaseException | None) -> None:
    if place.scored.cancelled():
        return
    if error:  # whatever it is, no client may be left waiting
        place.scored.set_exception(error)
    elif all(task.is_done for task in place.tasks):
        place.scored.set_result(None)


def _outcome(started: Task | str) -> Outcome:
    return started if isinstance(started, str) else started.ranking()
