"""Keep idle connections from using up the server. uvicorn itself waits for ever on a silent one."""

import asyncio
import sys
from typing import ClassVar

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from kse_edge.runtime.server import limits

# asyncio accepts this many connections before any of them can be looked at, and closes them a
# few rounds later.
ACCEPTED_AT_ONCE = 16
_SPARE_FILES = 4 * ACCEPTED_AT_ONCE + 2 * limits.MAX_UNREAD_FILES + 48
_PIPELINED_BYTES = 2**16
_FULL = (
    b"HTTP/1.1 503 Service Unavailable\r\ncontent-type: text/plain\r\ncontent-length: 19\r\n"
    b"retry-after: 1\r\nconnection: close\r\n\r\nService Unavailable"
)


def connection_capacity() -> int:
    """As many connections as the process can hold open, once it has asked for more files."""
    if sys.platform == "win32":
        return limits.MAX_CONNECTIONS
    import resource

    wanted = limits.MAX_CONNECTIONS + _SPARE_FILES
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < wanted:
        allowed = ceiling if 0 <= ceiling < wanted else wanted
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, ceiling))
        return max(allowed - _SPARE_FILES, ACCEPTED_AT_ONCE)
    return limits.MAX_CONNECTIONS


class Connection(H11Protocol):
    """Closed when its client stalls, or when a newcomer needs its place."""

    capacity: ClassVar[int] = limits.MAX_CONNECTIONS
    _by_silence: ClassVar[dict["Connection", None]] = {}  # the longest silent first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer: asyncio.TimerHandle | None = None
        if len(self._by_silence) >= self.capacity:
            stalled = next((each for each in self._by_silence if each._awaits_client()), None)
            if stalled is None:
                transport.write(_FULL)
                transport.close()
                return
            stalled._drop()
        self._by_silence[self] = None
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._by_silence.pop(self, None)
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._by_silence[self] = self._by_silence.pop(self, None)
        # uvicorn stops reading at bytes past a request, and so would miss the client's leaving.
        if self.conn.their_state is h11.DONE and len(self.conn.trailing_data[0]) < _PIPELINED_BYTES:
            self.flow.resume_reading()

    def on_response_complete(self) -> None:
        self.cycle.body = bytearray()  # what arrived of a refused body
        if self in self._by_silence:
            self._start_timer()
        super().on_response_complete()

    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _awaits_client(self) -> bool:
        return not self._has_request() or self.cycle.more_body or self.flow.write_paused

    def _start_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(limits.IDLE_SECONDS, self._check, unsent)

    def _check(self, was_unsent: int) -> None:
        """Part of a header earns no more time. Taking part of an answer does."""
        unsent = self.transport.get_write_buffer_size()
        if unsent != was_unsent or (self._has_request() and not unsent):
            self._start_timer()
        else:
            self._drop()

    def _drop(self) -> None:
        self._by_silence.pop(self, None)
        self.transport.abort()
