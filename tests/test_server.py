import json
import select
import socket
from contextlib import ExitStack, closing

import pytest
from asking import FILE_ROUTE, LONG_TEXT, ask, receive, send, upload
from running import (
    NOTICE,
    SENTENCES,
    UNREADABLE,
    expected,
    narrow_bundle,
    run_process,
    serving,
)

from kse_edge.runtime.server import limits


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    model = narrow_bundle(tmp_path_factory.mktemp("bundle"))
    with serving("--model", model, "--allow-host", "keys.example") as running:
        yield running


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top_k": None},
        {"max_chars": 500},
        {"ratio": 1},
        {"unit": "clause", "order": "document"},
        {"query": "几点闭馆", "top_k": 1},
        {"query": "几点闭馆", "min_score": 0.001},
        {"per_section": 1},
    ],
)
def test_one_text(server, options):
    text = f"一、开放时间\n\n{NOTICE}\n\n二、停车\n\n地下车库下周起关闭维修，请读者改乘公交。"
    answer = {"source": "text", "sentences": expected(text, **options)}
    assert answer["sentences"]
    assert ask(server, {"text": text, **options}) == (200, answer)


def test_a_batch_goes_on_past_a_refused_text(server):
    status, answer = ask(server, {"texts": [UNREADABLE, NOTICE, ""], "top_k": 1})
    refused, *rest = answer["results"]
    assert (status, refused["source"]) == (200, "texts[0]")
    assert "cannot read" in refused["error"]
    assert [each["sentences"] for each in rest] == [expected(NOTICE, top_k=1), []]
    assert ask(server, {"texts": []}) == (200, {"results": []})


def test_lone_surrogates_come_back(server):
    text = "仓库\ud83d明天盘点，请提前整理货架。"
    assert ask(server, {"text": text})[1]["sentences"] == expected(text)


def test_concurrent_clients_each_get_their_own_answer(server):
    requests = [
        {"text": f"第{n}号。{SENTENCES[n % 5]}", "top_k": 1 + n % 3, "unit": unit}
        for n in range(32)
        for unit in ("sentence", "clause")
    ]
    connections = [send(server, request) for request in requests]
    for request, connection in zip(requests, connections, strict=True):
        assert receive(connection)[1]["sentences"] == expected(**request)


def test_health_and_openapi(server):
    assert ask(server, path="/health")[1]["status"] == "ok"
    paths = ask(server, path="/openapi.json")[1]["paths"]
    form = paths["/v1/extract/file"]["post"]["requestBody"]["content"]["multipart/form-data"]
    assert {"file", "query", "text_field"} <= form["schema"]["properties"].keys()
    operation = paths["/v1/extract"]["post"]
    assert (
        "top_k" in operation["requestBody"]["content"]["application/json"]["schema"]["properties"]
    )
    assert {"200", "413", "503"} <= operation["responses"].keys()
    assert ask(server, path="/docs")[0] == 404


BAD_BODIES = [
    (b'{"text": "secret', 400, "not valid JSON"),
    (b'{"text": "secret\xff"}', 400, "UTF-8"),
    (b"[" * 100_000, 400, "flat JSON"),
    (b'"secret"', 422, "must be an object"),
    ({}, 422, "either text or texts"),
    ({"text": "secret", "texts": ["secret"]}, 422, "either text or texts"),
    ({"text": ["secret"]}, 422, "text: "),
    ({"text": "secret", "secret": 1}, 422, "with only: text, texts, top_k"),
    ({"text": "secret", "top_k": 0}, 422, "top_k: "),
    ({"text": "secret", "top_k": True}, 422, "top_k: "),
    ({"text": "secret", "ratio": float("nan")}, 422, "ratio: "),
    ({"text": "secret", "unit": "secret\ud800"}, 422, "unit: "),
    ({"text": "secret", "per_section": 0}, 422, "per_section: "),
    ({"text": "secret", "query": "？"}, 422, "no words"),
    ({"text": "secret", "query": "secret" * 100}, 422, "query: "),
    ({"text": "secret", "query": "secret", "min_score": 2}, 422, "between 0 and 1"),
    ({"text": f"secret {UNREADABLE}"}, 422, "cannot read"),
    ({"texts": ["secret"] * (limits.MAX_BATCH_TEXTS + 1)}, 413, "at most"),
]


@pytest.mark.parametrize(("body", "status", "cause"), BAD_BODIES, ids=range(len(BAD_BODIES)))
def test_a_refusal_names_its_cause_and_quotes_nothing(server, body, status, cause):
    answered, answer = ask(server, body)
    assert answered == status
    assert cause in answer["detail"]
    assert "secret" not in str(answer)


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    assert ask(server, b"", **{"Content-Length": str(limits.MAX_BODY_BYTES + 1)})[0] == 413


def test_a_client_that_sends_everything_first_still_reads_the_refusal(server):
    assert ask(server, b" " * 30 * limits.MAX_BODY_BYTES, Connection="close")[0] == 413


def test_a_chunked_body_has_the_same_limit(server):
    body = json.dumps({"text": NOTICE}).encode().ljust(limits.MAX_BODY_BYTES)
    assert ask(server, iter([body]))[0] == 200
    assert ask(server, iter([body, b" "]))[0] == 413


def test_large_bodies_share_an_allowance_that_spares_small_ones(server):
    size = limits.MAX_BODY_BYTES
    with ExitStack() as stack:
        unfinished = [
            stack.enter_context(
                closing(send(server, b" " * (size - 1), **{"Content-Length": size}))
            )
            for _ in range(limits.LARGE_BODIES_BYTES // size + 1)
        ]
        [refused, *_], _, _ = select.select([each.sock for each in unfinished], [], [], 20)
        assert refused.recv(12) == b"HTTP/1.1 503"
        assert ask(server, {"text": NOTICE})[0] == 200
    ask(server, path="/health")
    assert ask(server, json.dumps({"text": NOTICE}).ljust(size))[0] == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "KEYS.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_other_sites_are_kept_out(server, headers, status):
    assert ask(server, {"text": ""}, **headers)[0] == status


def test_a_port_in_use_is_named(server):
    run = run_process("serve", "--port", str(server.port))
    assert (run.returncode, run.stderr.count(b"\n")) == (1, 1)
    assert b"--port" in run.stderr


def test_sigterm_finishes_requests_and_nothing_was_logged():
    with serving() as server:
        for body, _, _ in BAD_BODIES:
            ask(server, body, path="/v1/extract?text=secret")
        send(server, b'{"text": "secret', **{"Content-Length": "99"}).close()
        send(server, {"text": f"secret{NOTICE}"}).close()
        receive(upload(server, "secret.pdf", b"%PDF-secret"))
        ask(server, b"secret", FILE_ROUTE, **{"Content-Type": "multipart/form-data; boundary=b"})
        with socket.create_connection(("127.0.0.1", server.port)) as garbled:
            garbled.sendall(b"secret\r\n\r\n")
        pending = send(server, {"text": LONG_TEXT})
        ask(server, path="/health")  # by now, the server has begun to read the other request
        server.process.terminate()
        assert receive(pending)[1]["sentences"] == expected(LONG_TEXT)
        assert (server.process.wait(60), server.process.stdout.read()) == (0, "")
