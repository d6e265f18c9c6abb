"""Clients that stall or leave."""

import json
import resource
import socket
from contextlib import ExitStack, closing, suppress

import psutil
import pytest
from asking import LONG_TEXT, ask, receive, send, wait_until
from running import NOTICE, expected, serving

from kse_edge.runtime.server.connections import ACCEPTED_AT_ONCE

HEAD = b"POST /v1/extract HTTP/1.1\r\nHost: localhost\r\n"
STALLS = [b"", HEAD, HEAD + b'Content-Length: 99\r\n\r\n{"text']
CROWD = 2000


def connect(server, data=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    with suppress(ConnectionError):  # it may have lost its place already
        connection.sendall(data)
    return connection


def is_closed(connection):
    with suppress(ConnectionError):
        while connection.recv(2**16):
            pass
    return True


@pytest.mark.parametrize("open_files", [(1024, 1024), (256, 4096)])
@pytest.mark.full
def test_a_crowd_of_stalled_connections_leaves_room(open_files):
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= ceiling < 4096:
        pytest.skip("needs 4,096 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, 4096), ceiling))
    limited = serving(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, open_files))
    with limited as server:
        working = send(server, {"text": LONG_TEXT})
        ask(server, path="/health")
        with ExitStack() as stack:
            for count in range(CROWD):
                stack.enter_context(connect(server, STALLS[count % len(STALLS)]))
                if count % 500 == 499:
                    assert ask(server, path="/health")[0] == 200
            assert 800 < psutil.Process(server.process.pid).num_fds() < 1100
            assert ask(server, {"text": NOTICE})[0] == 200
            assert receive(working)[1]["sentences"] == expected(LONG_TEXT)
        server.process.terminate()
        assert (server.process.wait(60), server.process.stdout.read()) == (0, "")


def test_idle_connections_are_closed():
    health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with serving() as server, ExitStack() as stack:
        silent, halfway, answered, slow_body = (
            stack.enter_context(connect(server, data)) for data in [b"", HEAD, health, STALLS[2]]
        )
        answered.recv(2**16)
        answered.sendall(HEAD)
        assert all(map(is_closed, [silent, halfway, answered]))
        slow_body.sendall(b'": ""}'.ljust(99 - len(b'{"text')))
        assert slow_body.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("trailing", [b"", b"\r\n"])
@pytest.mark.full
def test_work_stops_when_its_client_leaves(trailing):
    body = json.dumps({"text": LONG_TEXT * 60}, ensure_ascii=False).encode()
    with serving() as server:
        ask(server, path="/health")
        process = psutil.Process(server.process.pid)
        started = process.cpu_times().user
        request = HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body
        with closing(connect(server, request)) as client:
            wait_until(lambda: process.cpu_times().user > started + 1)
            client.sendall(trailing)
            ask(server, path="/health")
        server.process.terminate()
        assert server.process.wait(15) == 0  # the whole text would take a minute


def test_a_server_whose_every_connection_is_working_refuses_the_next():
    limited = serving(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
    with limited as server, ExitStack() as stack:
        for _ in range(ACCEPTED_AT_ONCE):
            stack.enter_context(closing(send(server, {"text": LONG_TEXT})))

        def is_refused():
            with connect(server, b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n") as late:
                if late.recv(12) == b"HTTP/1.1 503":
                    return True
            stack.enter_context(closing(send(server, {"text": LONG_TEXT})))  # one was replaced
            return False

        wait_until(is_refused)
