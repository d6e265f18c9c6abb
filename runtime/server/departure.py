"""Stop working for a client that has left."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request
from starlette.requests import ClientDisconnect


@asynccontextmanager
async def unless_client_leaves(request: Request) -> AsyncIterator[None]:
    """Cancel the block if the client disconnects. The body must have been received."""
    worker = asyncio.current_task()
    assert worker

    async def watch() -> None:
        await request.receive()  # after the body, the only message is the disconnection
        worker.cancel()

    watcher = asyncio.create_task(watch())
    try:
        yield
    except asyncio.CancelledError:
        if not watcher.done():
            raise
        if sys.version_info >= (3, 11):
            worker.uncancel()
        raise ClientDisconnect from None
    finally:
        watcher.cancel()
