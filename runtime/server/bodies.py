"""Receive request bodies, within the limits on their size, their time and their sum."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from fastapi import HTTPException, Request

from kse_edge.runtime.server import limits
from kse_edge.runtime.server.refusals import busy
from kse_edge.runtime.server.timeouts import timeout

_DISCARD_SECONDS = 5


class Allowance:
    """The bytes that large requests hold. Used from the event loop alone, so it needs no lock."""

    def __init__(self) -> None:
        self._held: dict[object, int] = {}

    @contextmanager
    def share(self) -> Iterator[Callable[[int], None]]:
        """A function to call with one request's size so far. It refuses what does not fit."""

        def hold(size: int) -> None:
            if size > limits.SMALL_BODY_BYTES:
                self._held[hold] = size
                if sum(self._held.values()) > limits.LARGE_BODIES_BYTES:
                    del self._held[hold]
                    raise busy()

        try:
            yield hold
        finally:
            self._held.pop(hold, None)


async def read_body(request: Request, hold: Callable[[int], None]) -> bytes:
    body = bytearray()
    try:
        async with receiving(request, limits.MAX_BODY_BYTES, limits.BODY_SECONDS) as chunks:
            async for chunk in chunks:
                body += chunk
                hold(len(body))
        return bytes(body)
    finally:
        body.clear()  # a refusal's traceback would keep it alive


@asynccontextmanager
async def receiving(
    request: Request, max_bytes: int, seconds: int
) -> AsyncIterator[AsyncGenerator[bytes, None]]:
    """The body's chunks."""
    stream = request.stream()

    def check(size: int) -> None:
        if size > max_bytes:
            limit = f"{max_bytes // 2**20} MiB"
            raise HTTPException(413, f"The body is larger than {limit}. Send it in parts.")

    async def chunks() -> AsyncGenerator[bytes, None]:
        size = 0
        async for chunk in stream:
            check(size := size + len(chunk))
            yield chunk

    try:
        check(int(request.headers.get("content-length", 0)))
        async with timeout(seconds):
            yield chunks()
    except asyncio.TimeoutError:
        raise HTTPException(408, f"The body took over {seconds} seconds.") from None
    except HTTPException:
        # Closing on unread bytes resets a connection, and its client would lose the refusal.
        if _will_close(request):
            with suppress(asyncio.TimeoutError):
                async with timeout(_DISCARD_SECONDS):
                    async for _ in stream:
                        pass
        raise


def _will_close(request: Request) -> bool:
    asked = "close" in request.headers.get("connection", "").lower()
    return asked or request.scope["http_version"] == "1.0"
