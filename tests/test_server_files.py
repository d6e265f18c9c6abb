"""POST /v1/extract/file."""

import gzip
import io
import json
import os
from contextlib import ExitStack, closing
from pathlib import Path

import docx
import psutil
import pytest
import xlsxwriter
from asking import FILE_ROUTE, FORM_HEADERS, ask, form, receive, send, upload, wait_until
from reportlab.pdfgen.canvas import Canvas
from running import NOTICE, SENTENCES, expected, extract, serving

from kse_edge.runtime.server import limits


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def server(scratch):
    with serving(env=os.environ | {"TMPDIR": str(scratch)}) as running:
        yield running


def word_file():
    document, saved = docx.Document(), io.BytesIO()
    document.add_heading("开放时间")
    document.add_paragraph(NOTICE)
    document.save(saved)
    return saved.getvalue()


def workbook():
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        for name, text in [("一月", NOTICE), ("二月", SENTENCES[3])]:
            book.add_worksheet(name).write_column(0, 0, ["正文", text])
    return saved.getvalue()


def pdf_file(pages=1):
    canvas = Canvas(None)
    for page in range(pages):
        for line in range(40):
            words = f"Pump {page}-{line} was checked on Monday, and its seal was found to be sound."
            canvas.drawString(72, 700 - 14 * line, words)
        canvas.showPage()
    return canvas.getpdfdata()


TABLE = f"编号,意见\n1,{NOTICE}\n2,{SENTENCES[3]}\n"
FILES = [
    ("通知.DOCX", word_file, {}),
    ("pumps.pdf", pdf_file, {"query": "Was the seal sound?", "top_k": 2}),
    ("gbk.txt", lambda: NOTICE.encode("gb18030"), {"unit": "clause", "order": "document"}),
    ("notes.md", lambda: f"# 通知\n\n**{NOTICE}**".encode("utf-16-le"), {"encoding": "utf-16-le"}),
    ("empty.txt", bytes, {}),
    ("table.csv", TABLE.encode, {"text_field": "意见", "ratio": 0.5}),
    ("months.xlsx", workbook, {}),
    ("talk.srt", lambda: f"1\n00:00:01,000 --> 00:00:04,000\n{SENTENCES[0]}\n".encode(), {}),
    ("rows.jsonl.gz", lambda: gzip.compress(json.dumps({"id": 7, "text": NOTICE}).encode()), {}),
]


@pytest.mark.parametrize(("name", "make", "fields"), FILES, ids=[each[0] for each in FILES])
def test_a_file_gets_the_commands_answer(server, tmp_path, monkeypatch, name, make, fields):
    monkeypatch.chdir(tmp_path)
    Path(name).write_bytes(content := make())
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in fields.items()]
    printed = json.loads(extract(name, "--format", "json", *flags).out)
    answer = {"results": printed} if isinstance(printed, list) else printed
    assert receive(upload(server, name, content, **fields)) == (200, answer)


def test_a_form_spells_no_limit_and_no_value(server):
    _, answer = receive(upload(server, "a.txt", NOTICE.encode(), top_k="null", query=""))
    assert answer["sentences"] == expected(NOTICE, top_k=None)


def test_a_bad_record_does_not_fail_its_file(server):
    rows = f'{{"text": "{SENTENCES[0]}"}}\n{{"text": 1}}'.encode()
    good, bad = receive(upload(server, "a.jsonl", rows))[1]["results"]
    assert good["sentences"] == expected(SENTENCES[0])
    assert (bad["line"], "not a string" in bad["error"]) == (2, True)


def test_a_name_is_only_text(server, scratch, tmp_path):
    (existing := tmp_path / "existing.txt").write_text("Another document altogether.")
    for name in [str(existing), "../up.txt", "-", f"<b>{'长' * 300}.{'x' * 300}"]:
        answer = {"source": name, "sentences": expected(NOTICE)}
        assert receive(upload(server, name, NOTICE.encode())) == (200, answer)
    assert existing.read_text() == "Another document altogether."
    assert not list(scratch.iterdir())


BAD_FORMS = [
    (form("a.pdf", b"%PDF-secret"), 422, "damaged"),
    (form("a.bin", bytes(range(256))), 422, "binary"),
    (form("a.txt", b"secret", top_k="secret"), 422, "top_k: "),
    (form("a.txt", b"secret", secret=1), 422, "only: file, top_k"),
    (form("a.txt", b"secret", query="secret" * 1000), 400, "maximum size"),
    (form("a.txt", b"secret").replace(b'; filename="a.txt"', b""), 422, "file: "),
    (form("a.txt", b"secret" * 100)[:-100], 422, "Send a file"),
    (form("a.txt", b"secret")[:-4] + form("b.txt", b"secret")[10:], 400, "Too many files"),
    (b"secret", 400, "cannot be read"),
    (form("a.txt", b"secret " * (limits.MAX_FILE_TEXT_BYTES // 7 + 1)), 413, "1 MiB of text"),
    (form("a.jsonl", b'{"text": "secret"}\n' * 1001), 413, "1,000 records"),
]


@pytest.mark.parametrize(("body", "status", "cause"), BAD_FORMS, ids=range(len(BAD_FORMS)))
def test_a_refusal_names_its_cause_and_quotes_nothing(server, body, status, cause):
    answered, answer = ask(server, body, FILE_ROUTE, **FORM_HEADERS)
    assert (answered, cause in answer["detail"]) == (status, True), answer
    assert "secret" not in str(answer)


def test_a_missing_temporary_folder_is_named(server, scratch):
    receive(upload(server, "a.txt", b""))  # by now, the server has chosen its folder
    scratch.rmdir()
    status, answer = receive(upload(server, "a.txt", NOTICE.encode()))
    scratch.mkdir()
    assert (status, "No such file or directory" in answer["detail"]) == (500, True)


def test_json_is_not_a_form(server):
    assert ask(server, {"text": NOTICE}, FILE_ROUTE)[0] == 400


def test_the_size_limit_is_the_files(server):
    largest = pdf_file().ljust(limits.MAX_FILE_BYTES)
    assert receive(upload(server, "a.pdf", largest, query="seal"))[0] == 200
    status, answer = receive(upload(server, "a.pdf", largest + b" "))
    assert (status, "32 MiB" in answer["detail"]) == (413, True)
    declared = FORM_HEADERS | {"Content-Length": 2 * limits.MAX_FILE_BYTES}
    assert ask(server, b"", FILE_ROUTE, **declared)[0] == 413


def test_large_uploads_fill_their_own_places(server):
    begun = FORM_HEADERS | {"Content-Length": limits.MAX_FILE_BYTES}
    start = form("a.pdf", b"%PDF-")[:-16]
    with ExitStack() as stack:
        for _ in range(limits.MAX_UNREAD_FILES):
            stack.enter_context(closing(send(server, start, FILE_ROUTE, **begun)))
        assert receive(upload(server, "a.txt", NOTICE.encode()))[0] == 200
        assert ask(server, start, FILE_ROUTE, **begun)[0] == 503
    ask(server, path="/health")
    assert receive(upload(server, "a.txt", b" " * 2 * limits.SMALL_FILE_BYTES))[0] == 413


def test_reading_stops_when_the_client_leaves(server, scratch):
    process = psutil.Process(server.process.pid)
    with closing(upload(server, "long.pdf", pdf_file(pages=300))):
        wait_until(lambda: len(process.children(recursive=True)) == 2)
        readers = process.children(recursive=True)
        readers[1].suspend()  # so that it cannot simply finish
        assert ask(server, {"text": NOTICE})[0] == 200
    wait_until(lambda: not any(map(is_alive, readers)) and not list(scratch.iterdir()))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
