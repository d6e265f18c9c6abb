"""The page's answer: lines of JSON that give the progress, and then a report or an error.

The text is marked here, so no code-point offset ever meets a UTF-16 string.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import replace

from fastapi import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from kse_edge.runtime.output.escaping import as_json
from kse_edge.runtime.output.report import (
    REPORT_CLOSING,
    report_article,
    report_failure,
    report_opening,
)
from kse_edge.runtime.output.wording import Words, explain
from kse_edge.runtime.server import limits
from kse_edge.runtime.server.jobs import Job, Outcome, Progress

PAGE_MEDIA_TYPE = "application/x-kse-edge-page"
Work = Callable[[Progress], Coroutine[None, None, bytes]]

_PROGRESS_SECONDS = 0.25
_BY_STATUS = {
    408: Words(
        "Sending took too long. Check the connection, and try again.",
        "发送超时。请检查网络后重试。",
    ),
    # The page checks the size of a file itself.
    413: Words(
        f"This is too long: the limit is about {limits.MAX_BODY_BYTES // 65_000}0,000 words, "
        f"or {limits.MAX_FILE_RECORDS:,} rows of a table. Split it into parts.",
        f"内容太长，一次最多约 {limits.MAX_BODY_BYTES // 30_000} 万字，"
        f"表格最多 {limits.MAX_FILE_RECORDS} 行。请分成几份再试。",
    ),
    500: Words(
        "The server has no room for files. Paste the text instead.",
        "服务器无法暂存文件，请改为粘贴文字。",
    ),
    503: Words("The server is busy. Try again in a moment.", "服务器正忙，请稍后再试。"),
}


class PageResponse(StreamingResponse):
    media_type = PAGE_MEDIA_TYPE

    def __init__(self, work: Work) -> None:
        super().__init__(_lines(work), headers={"X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.stream_response(send)  # the work alone may receive, as the body is still to come


def write_report(job: Job, outcomes: list[Outcome]) -> bytes:
    if all(isinstance(outcome, str) for outcome in outcomes):  # the page keeps its last result
        raise HTTPException(422, outcomes[0] if outcomes else "it has no records")
    entries = job.entries if job.file_name else [replace(each, source="") for each in job.entries]
    parts = []
    for number, (entry, outcome) in enumerate(zip(entries, outcomes, strict=True)):
        if isinstance(outcome, str):
            parts.append(report_failure(entry, outcome))
        else:
            parts.append(report_article(number, entry, outcome, job.options))
    opening = report_opening(job.file_name, entries[0])
    return _line(opening=opening, body="".join(parts), closing=REPORT_CLOSING)


async def _lines(work: Work) -> AsyncIterator[bytes]:
    progress = Progress()
    answer = asyncio.create_task(work(progress))
    try:
        while not (await asyncio.wait([answer], timeout=_PROGRESS_SECONDS))[0]:
            yield _line(stage=progress.stage, done=round(progress.share_done, 3))
        yield answer.result()
    except HTTPException as refusal:
        words = _BY_STATUS.get(refusal.status_code) or explain(refusal.detail)
        yield _line(error=words._asdict())
    except ClientDisconnect:
        pass
    finally:
        answer.cancel()


def _line(**content: object) -> bytes:
    return f"{as_json(content)}\n".encode()
