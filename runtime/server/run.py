"""Listen, serve, and stop once the requests in hand are answered."""

import ipaddress
import signal
import socket
import sys

import uvicorn

from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.output.console import report
from kse_edge.runtime.server.app import create_app
from kse_edge.runtime.server.limits import MAX_CONNECTIONS

_LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"]


def run_server(extractor: Extractor, host: str, port: int, allowed_hosts: list[str]) -> None:
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        guarded = allowed_hosts or ipaddress.ip_address(address).is_loopback
        hosts = [*_LOOPBACK_NAMES, host, address, *allowed_hosts] if guarded else None
        config = uvicorn.Config(
            create_app(extractor, hosts),
            access_log=False,  # a URL can hold text too
            log_level="warning",
            limit_concurrency=MAX_CONNECTIONS,
            ws="none",
        )
        # uvicorn raises the signal again when it has finished; a stop on request is a success.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        report(f"Serving on http://{f'[{address}]' if ':' in address else address}:{port}/")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host:
        raise ValueError("--host is empty. Give an address, such as 127.0.0.1.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OSError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
