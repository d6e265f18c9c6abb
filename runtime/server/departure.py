"""Stop working for a client that has left."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request
from starlette.requests import ClientDisconnect


@asynccontextmanager
async def unless_client_leaves(request: Request) -> AsyncIterator[None]:
    """Cancel the block if the client disconnects. The body must have been received."""

    async def watch() -> None:
        await request.receive()  # after the body, the only message is the disconnection
        deadline.reschedule(0)

    try:
        async with asyncio.timeout(None) as deadline:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise ClientDisconnect from None
