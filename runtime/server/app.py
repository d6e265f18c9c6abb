"""The routes."""

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from kse_edge import __version__
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.output.report import STYLE_FILE
from kse_edge.runtime.server.answers import html_answer, json_answer
from kse_edge.runtime.server.bodies import BodyReader
from kse_edge.runtime.server.guard import SiteGuard
from kse_edge.runtime.server.lingering import Lingering
from kse_edge.runtime.server.scheduler import Job, Outcomes, Scheduler
from kse_edge.runtime.server.schemas import (
    BatchResult,
    ExtractRequest,
    Refusal,
    Result,
    parse_request,
)

_PAGE_FILES = {
    "/": (Path(__file__).with_name("page.html"), "text/html"),
    "/page.js": (Path(__file__).with_name("page.js"), "text/javascript"),
    "/form.css": (Path(__file__).with_name("form.css"), "text/css"),
    "/page.css": (STYLE_FILE, "text/css"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_REQUEST_BODY = {
    "required": True,
    "content": {"application/json": {"schema": ExtractRequest.model_json_schema()}},
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal} for status in (400, 403, 408, 413, 422, 503)
}


def create_app(extractor: Extractor, hosts: Collection[str] | None) -> FastAPI:
    """`hosts` are the names that the server answers to; None is any."""
    # FastAPI's two documentation pages load their scripts from other sites.
    app = FastAPI(title="kse-edge", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(SiteGuard, hosts=hosts)
    app.add_middleware(Lingering)
    answer = partial(_answer, BodyReader(), Scheduler(extractor))

    @app.post(
        "/v1/extract",
        response_model=Result | BatchResult,
        responses=_REFUSALS,
        openapi_extra={"requestBody": _REQUEST_BODY},
    )
    async def extract(request: Request) -> Response:
        """The key sentences of one text, or of each text in a batch."""
        return await answer(request, json_answer)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers as soon as the model is loaded, however long the queues are."""
        return {"status": "ok", "version": __version__, "provider": extractor.provider}

    # The page's text is marked here, so no code-point offset ever meets a UTF-16 string.
    app.add_route("/marked", partial(answer, render=html_answer), ["POST"])
    for route, (path, media_type) in _PAGE_FILES.items():
        app.add_route(route, partial(_send_file, path.read_bytes(), media_type))
    return app


async def _send_file(content: bytes, media_type: str, request: Request) -> Response:
    return Response(content, headers=_PAGE_HEADERS, media_type=media_type)


async def _answer(
    bodies: BodyReader,
    scheduler: Scheduler,
    request: Request,
    render: Callable[[ExtractRequest, Outcomes], Response],
) -> Response:
    try:
        async with bodies.hold(request) as body:
            asked = parse_request(body)
            body.clear()  # the text is not kept twice while it waits
            job = Job(asked.all_texts(), asked.options(), partial(render, asked))
            scheduler.submit(job)
            return await _unless_client_leaves(job, request)
    except ClientDisconnect:
        return Response(status_code=400)  # which nobody receives


async def _unless_client_leaves(job: Job, request: Request) -> Response:
    answer = asyncio.wrap_future(job.answer)
    # After the body, the only message that can arrive is the disconnection.
    departure = asyncio.ensure_future(request.receive())
    departure.add_done_callback(lambda _: job.answer.cancel())
    await asyncio.wait([answer])
    departure.cancel()
    if answer.cancelled():
        raise ClientDisconnect
    return answer.result()
