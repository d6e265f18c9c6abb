"""Listen, serve, and stop once the requests in hand are answered."""

import ipaddress
import signal
import socket
import sys

import uvicorn

from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.output.console import report
from kse_edge.runtime.server.app import create_app
from kse_edge.runtime.server.connections import ACCEPTED_AT_ONCE, Connection, connection_capacity

_LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"]
_WAITING_CONNECTIONS = 4096


def run_server(extractor: Extractor, host: str, port: int, allowed_hosts: list[str]) -> None:
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        guarded = allowed_hosts or ipaddress.ip_address(address).is_loopback
        hosts = [*_LOOPBACK_NAMES, host, address, *allowed_hosts] if guarded else None
        Connection.capacity = connection_capacity()
        config = uvicorn.Config(
            create_app(extractor, hosts),
            access_log=False,  # a URL can hold text too
            log_level="error",  # any client can cause a warning, as often as it likes
            loop="asyncio",
            http=Connection,
            backlog=ACCEPTED_AT_ONCE,
            ws="none",
        )
        # uvicorn raises the signal again when it has finished; a stop on request is a success.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        report(f"Serving on http://{f'[{address}]' if ':' in address else address}:{port}/")
        _Server(config).run([listener])


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio takes one backlog for two things: how many it accepts at once, and how many wait.
        for listener in sockets or []:
            listener.listen(_WAITING_CONNECTIONS)


def _listen(host: str, port: int) -> socket.socket:
    if not host:
        raise ValueError("--host is empty. Give an address, such as 127.0.0.1.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_WAITING_CONNECTIONS)
    except OSError as error:
        raise OSError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
