"""Let a client finish sending a refused body, so that it can read the refusal."""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LINGER_SECONDS = 5


class Lingering:
    """Closing a socket with unread bytes resets it, and the client loses the answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope.get("method") == "POST"

        async def watching_receive() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def lingering_send(message: Message) -> None:
            if unread and message["type"] == "http.response.body":
                await send({**message, "more_body": True})  # the client has its whole answer now
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LINGER_SECONDS):
                        while unread:
                            await watching_receive()
                message = {**message, "body": b""}
            await send(message)

        await self._app(scope, watching_receive, lingering_send)
