"""Read request bodies, within the limits on their size, their number and their time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request

from kse_edge.runtime.server import limits
from kse_edge.runtime.server.refusals import busy


class BodyReader:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self) -> None:
        self._large_bytes = 0

    @asynccontextmanager
    async def hold(self, request: Request) -> AsyncIterator[bytearray]:
        """The body, which counts against the shared allowance until the block ends."""
        _check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        held = 0
        try:
            async with asyncio.timeout(limits.BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    _check_size(len(body))
                    if len(body) > limits.SMALL_BODY_BYTES:
                        self._large_bytes += len(body) - held
                        held = len(body)
                        if self._large_bytes > limits.LARGE_BODIES_BYTES:
                            raise busy()
            yield body
        except TimeoutError:
            raise HTTPException(408, f"The body took over {limits.BODY_SECONDS} seconds.") from None
        finally:
            body.clear()  # a refusal's traceback would keep it alive
            self._large_bytes -= held


def _check_size(size: int) -> None:
    if size > limits.MAX_BODY_BYTES:
        message = f"The body is larger than {limits.MAX_BODY_BYTES:,} bytes. Send it in parts."
        raise HTTPException(413, message)
