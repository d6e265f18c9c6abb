"""From a request to its answer, for both kinds of request and both kinds of answer."""

from collections.abc import Callable

from fastapi import HTTPException, Request

from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.server.bodies import Allowance, read_body
from kse_edge.runtime.server.departure import unless_client_leaves
from kse_edge.runtime.server.fair_queue import FairQueue
from kse_edge.runtime.server.jobs import Job, Outcome, Progress
from kse_edge.runtime.server.schemas import parse_request
from kse_edge.runtime.server.uploads import Uploads

Writer = Callable[[Job, list[Outcome]], bytes]


class Service:
    def __init__(self, extractor: Extractor) -> None:
        self._allowance = Allowance()
        self._uploads = Uploads()
        self._queue = FairQueue(extractor)

    async def answer_texts(self, request: Request, write: Writer, progress: Progress) -> bytes:
        with self._allowance.share() as hold:
            job = parse_request(await read_body(request, hold)).job()
            return await self._answer(request, job, write, progress)

    async def answer_file(self, request: Request, write: Writer, progress: Progress) -> bytes:
        with self._allowance.share() as hold:
            job = await self._uploads.read(request, hold, progress)
            return await self._answer(request, job, write, progress)

    async def _answer(self, request: Request, job: Job, write: Writer, progress: Progress) -> bytes:
        def checked_write(job: Job, outcomes: list[Outcome]) -> bytes:
            if not job.is_batch and isinstance(outcomes[0], str):
                raise HTTPException(422, outcomes[0])
            try:
                return write(job, outcomes)
            except ValueError as error:  # a budget that does not suit this model's scores
                raise HTTPException(422, str(error)) from None

        async with unless_client_leaves(request):
            return await self._queue.run(job, checked_write, progress)
