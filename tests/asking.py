"""A plain HTTP client for the server's tests."""

import http.client
import json
import time
from contextlib import closing

FILE_ROUTE = "/v1/extract/file"
FORM_HEADERS = {"Content-Type": "multipart/form-data; boundary=cut-here"}
LONG_TEXT = "".join(f"第{n}号监测站的水位今天保持平稳，值班人员完成了巡查。" for n in range(200))


def send(server, body=None, path="/v1/extract", **headers):
    """Start a request. A dict is sent as JSON, and an iterator in chunks."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, body, headers)
    return connection


def receive(connection):
    with closing(connection):
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def ask(*arguments, **options):
    return receive(send(*arguments, **options))


def form(name, content, **fields):
    head = '--cut-here\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'.format
    parts = "".join(f"{head(key, '')}{value}\r\n" for key, value in fields.items())
    parts += head("file", f'; filename="{name}"')
    return parts.encode() + content + b"\r\n--cut-here--\r\n"


def upload(server, name, content, **fields):
    return send(server, form(name, content, **fields), FILE_ROUTE, **FORM_HEADERS)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
