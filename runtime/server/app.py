"""The routes."""

from collections.abc import Callable, Collection, Coroutine
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from kse_edge import __version__
from kse_edge.runtime.checks import MAX_QUERY_CHARS
from kse_edge.runtime.corpus.inputs import DATA_SUFFIXES, RECORD_SUFFIXES
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.output.report import SCRIPT_FILE, STYLE_FILE
from kse_edge.runtime.server import limits
from kse_edge.runtime.server.answers import write_json
from kse_edge.runtime.server.guard import SiteGuard
from kse_edge.runtime.server.jobs import Progress
from kse_edge.runtime.server.page_answers import PAGE_MEDIA_TYPE, PageResponse, write_report
from kse_edge.runtime.server.schemas import (
    BatchResult,
    ExtractRequest,
    FileRequest,
    Refusal,
    Result,
)
from kse_edge.runtime.server.service import Service, Writer

_PAGE_FOLDER = Path(__file__).with_name("page")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_PAGE_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(extractor: Extractor, hosts: Collection[str] | None) -> FastAPI:
    """`hosts` are the names that the server answers to; None is any."""
    # FastAPI's two documentation pages load their scripts from other sites.
    app = FastAPI(title="kse-edge", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(SiteGuard, hosts=hosts)
    service = Service(extractor)

    @app.post("/v1/extract", **_described("application/json", ExtractRequest.model_json_schema()))
    async def extract(request: Request) -> Response:
        """The key sentences of one text, or of each text in a batch."""
        return await _respond(request, service.answer_texts)

    @app.post("/v1/extract/file", **_described("multipart/form-data", _form_schema()))
    async def extract_file(request: Request) -> Response:
        """The key sentences of a document, or of each record in a table."""
        return await _respond(request, service.answer_file)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers as soon as the model is loaded, however long the queue is."""
        return {"status": "ok", "version": __version__, "provider": extractor.provider}

    app.add_route("/", partial(_send_file, _index(), "text/html"))
    for path in [STYLE_FILE, SCRIPT_FILE, *_PAGE_FOLDER.iterdir()]:
        if media_type := _MEDIA_TYPES.get(path.suffix):
            app.add_route(f"/{path.name}", partial(_send_file, path.read_bytes(), media_type))
    return app


async def _respond(
    request: Request, answer: Callable[[Request, Writer, Progress], Coroutine[None, None, bytes]]
) -> Response:
    if request.headers.get("accept") == PAGE_MEDIA_TYPE:
        return PageResponse(partial(answer, request, write_report))
    try:
        content = await answer(request, write_json, Progress())
    except ClientDisconnect:
        return Response(status_code=400)  # which nobody receives
    return Response(content, media_type="application/json")


def _described(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """For OpenAPI, since the routes read their own bodies."""
    body = {"required": True, "content": {media_type: {"schema": schema}}}
    return {
        "response_model": Result | BatchResult,
        "responses": {status: {"model": Refusal} for status in (400, 403, 408, 413, 422, 503)},
        "openapi_extra": {"requestBody": body},
    }


def _form_schema() -> dict[str, Any]:
    schema = FileRequest.model_json_schema()
    file = {"file": {"type": "string", "format": "binary"}}
    return schema | {"properties": file | schema["properties"], "required": ["file"]}


def _index() -> bytes:
    page = Template((_PAGE_FOLDER / "index.html").read_text("utf-8")).substitute(
        records=",".join(sorted(RECORD_SUFFIXES | DATA_SUFFIXES)),
        file_mib=limits.MAX_FILE_BYTES // 2**20,
        query_chars=MAX_QUERY_CHARS,
    )
    return page.encode()


async def _send_file(content: bytes, media_type: str, request: Request) -> Response:
    return Response(content, headers=_PAGE_HEADERS, media_type=media_type)
