"""Run requests off the event loop: in batches, and the short ones apart from the long."""

import time
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from fastapi import Response

from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.options import Options
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.server.limits import LANE_CHARS, MAX_QUEUED_REQUESTS
from kse_edge.runtime.server.refusals import busy
from kse_edge.runtime.server.turns import TakingTurns

Outcomes = list[Ranking | Exception]
# A batch stops growing here: a larger one is no faster, and keeps its first client waiting.
_BATCH_CHARS = 16_000
_PAUSE_SECONDS = 0.002
_MAX_PAUSES = 10


@dataclass(frozen=True)
class Job:
    """`render` runs on the worker too, since a long answer takes long to write."""

    texts: list[str]
    options: Options
    render: Callable[[Outcomes], Response]
    answer: Future[Response] = field(default_factory=Future)

    @property
    def chars(self) -> int:
        return sum(map(len, self.texts))


class Scheduler:
    """Takes over `extractor`, at whose model the lanes then take turns."""

    def __init__(self, extractor: Extractor) -> None:
        extractor.model = TakingTurns(extractor)
        self._lanes = [_Lane(extractor) for _ in LANE_CHARS]

    def submit(self, job: Job) -> None:
        """Queue the job, or refuse it at once. Cancelling its answer withdraws it."""
        self._lanes[bisect_left(LANE_CHARS, job.chars)].submit(job)


class _Lane:
    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self._waiting: deque[Job] = deque()
        self._was_crowded = False
        self._worker = ThreadPoolExecutor(1)

    def submit(self, job: Job) -> None:
        if len(self._waiting) >= MAX_QUEUED_REQUESTS:
            raise busy()
        self._waiting.append(job)
        self._worker.submit(self._run_batch)

    def _run_batch(self) -> None:
        if not self._waiting:
            return  # an earlier batch took this job along
        if self._was_crowded:
            self._let_arrivals_settle()
        batch = list(self._take_batch())
        self._run(batch)
        self._was_crowded = len(batch) + len(self._waiting) > 1

    def _let_arrivals_settle(self) -> None:
        """Clients that were answered together return together, and one batch beats two halves."""
        for _ in range(_MAX_PAUSES):
            count = len(self._waiting)
            time.sleep(_PAUSE_SECONDS)
            if len(self._waiting) == count:
                break

    def _take_batch(self) -> Iterator[Job]:
        chars = 0
        while self._waiting and chars < _BATCH_CHARS:
            job = self._waiting.popleft()
            if job.answer.set_running_or_notify_cancel():
                chars += job.chars
                yield job

    def _run(self, jobs: list[Job]) -> None:
        requests = [job.options.request(text) for job in jobs for text in job.texts]
        outcomes = self._extractor.try_rank_many(requests)
        try:
            for job in jobs:
                job.answer.set_result(job.render(list(islice(outcomes, len(job.texts)))))
        except Exception as error:  # whatever it is, no client may be left waiting
            for job in jobs:
                if not job.answer.done():
                    job.answer.set_exception(error)
