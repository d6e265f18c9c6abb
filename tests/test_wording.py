"""The readers' refusals, as a reader of the page or the report is told them."""

import io
import zipfile

import pytest
from reportlab.pdfgen.canvas import Canvas

from kse_edge.runtime.corpus.entries import read_entries
from kse_edge.runtime.corpus.inputs import Inputs
from kse_edge.runtime.documents import parse_document
from kse_edge.runtime.output.wording import explain, language_of


def blank_pdf(**options):
    canvas = Canvas(None, **options)
    canvas.showPage()
    return canvas.getpdfdata()


def zipped(part):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr(part, "")
    return saved.getvalue()


REFUSED = [
    (blank_pdf, ".pdf", "OCR", "扫描件"),
    (lambda: blank_pdf(encrypt="password"), ".pdf", "encrypted", "已加密"),
    (lambda: blank_pdf()[:200], ".pdf", "damaged", "已损坏"),
    (lambda: zipped("word/document.xml")[:-30], ".docx", "damaged", "已损坏"),
    (lambda: b"\xd0\xcf\x11\xe0", ".doc", "Save it as .docx", "旧版"),
    (lambda: b"\x89PNG", ".png", "picture", "图片"),
    (lambda: zipped("a.txt"), ".zip", "Unpack", "解压"),
    (lambda: zipped("OFD.xml"), ".ofd", "Convert it to .pdf.", "转换成 .pdf"),
    (lambda: bytes(range(256)), ".txt", "no text", "没有可读的文字"),
    (lambda: b" " * 17 * 2**20, ".txt", "too long", "太长"),
    (lambda: b"1\n00:01 to 00:02\nHello", ".srt", "time codes", "时间码"),
]


@pytest.mark.parametrize(("make", "suffix", "en", "zh"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_is_reworded(make, suffix, en, zh):
    with pytest.raises(ValueError) as refusal:
        parse_document(make(), suffix)
    words = explain(str(refusal.value))
    assert (en in words.en, zh in words.zh) == (True, True), words


BAD_TABLES = [
    ("a.csv", "姓名,damaged\n甲,乙", "表里的列有：姓名 / damaged"),
    ("a.csv", "正文,内容\n甲,乙", "表里的列有：正文 / 内容"),
    ("a.csv", "正文,正文\n甲,乙", "有两列都叫“正文”"),
    ("a.csv", "姓名,正文\n甲,乙\n丙", "格式不对"),
    ("a.jsonl", '{"正文": "甲"}\n{"id": 2}', "“正文”里没有文字"),
    ("a.jsonl", '{"正文": "甲"}\n{"正文": 2}', "“正文”里没有文字"),
    ("a.jsonl", '{"正文": "甲"}\n{"正文"', "格式不对"),
    ("a.csv", '姓名,正文\n甲,乙\n丙,"丁', "格式不对"),
    ("a.jsonl", '{"正文": "甲"}\n{"正文": "乙\0"}', "UTF-8 编码"),
    ("a.jsonl", "甲乙丙", "没有能读取的数据行"),
]


@pytest.mark.parametrize(("name", "content", "zh"), BAD_TABLES, ids=range(len(BAD_TABLES)))
def test_a_tables_fault_is_reworded(tmp_path, name, content, zh):
    (path := tmp_path / name).write_text(content, "utf-8")
    *_, entry = read_entries(Inputs([str(path)]))
    assert zh in explain(entry.error).zh


def test_an_unknown_cause_is_passed_on():
    assert all("Permission {denied}" in each for each in explain("Permission {denied}"))


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("用 docker compose up 启动服务", "zh"),
        ("The old ferry (轮渡) stops in May.", "en"),
        ("", "en"),
    ],
)
def test_the_language_is_the_documents(text, language):
    assert language_of(text) == language
