import gzip
import subprocess
import sys
import zipfile

import pytest
from reading import parsed, zipped

from kse_edge.runtime.documents import MAX_FILE_BYTES, decode_text, parse_document, read_document

SIMPLIFIED = "游泳馆下周换水，暂停开放三天。\r\n会员卡的有效期自动顺延。"
TRADITIONAL = "游泳館下週換水，暫停開放三天。\r\n會員卡的有效期自動順延。"
ENGLISH = "The pool is shut. “It won’t take long,” the manager said."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[
            (text, encoding)
            for text in (SIMPLIFIED, TRADITIONAL, ENGLISH)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk", "gb18030")
        ],
        (TRADITIONAL, "big5"),
        (ENGLISH, "cp1252"),
        ("I hope I’ve got the right number. It’s £5 for each 50 µg.", "cp1252"),
        (ENGLISH, "utf-16-le"),
        ("여객선은 다음 달에 운항을 중단합니다.", "euc-kr"),
        ("フェリーは来月で運航を終了します。", "shift-jis"),
        pytest.param("var page = 1;\n" * 30_000 + SIMPLIFIED, "gbk", id="after-a-long-script"),
        ("", "utf-8"),
        ("§¶†‡ ╔═╗ 😀\x1b[0m", "utf-8"),
    ],
)
def test_encodings_are_detected(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-be", "gb18030"])
def test_the_bom_is_dropped(encoding):
    data = ("\ufeff" + SIMPLIFIED).encode(encoding)
    assert decode_text(data) == decode_text(data, encoding) == SIMPLIFIED


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"text", "utf-9", "unknown text encoding 'utf-9'"),
        (b"text", "zlib", "unknown text encoding 'zlib'"),
        (SIMPLIFIED.encode("gbk"), "utf-8", "not valid utf-8"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), None, "binary"),
        (b"one\0two", None, "NUL"),
        (ENGLISH.encode() + b" Caf\xe9 open.", None, "damaged"),
        ((SIMPLIFIED * 5).encode()[:-1], None, "damaged"),
    ],
)
def test_undecodable_data_names_the_cause(data, encoding, cause):
    with pytest.raises(ValueError, match=cause):
        decode_text(data, encoding)


def test_utf8_text_loads_no_library():
    program = (
        "import sys; from kse_edge.runtime.documents import parse_document; "
        "parse_document('café'.encode(), '.txt'); "
        "print({'chardet', 'lxml', 'markdown_it', 'trafilatura'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_plain_text_is_kept_exactly(tmp_path):
    path = tmp_path / "notes.TXT"
    path.write_bytes("<html># 原样\r\n\u3000保留".encode("utf-16-le"))
    assert read_document(path, "utf-16-le") == "<html># 原样\r\n\u3000保留"


@pytest.mark.parametrize(("size", "limit"), [(17 * 2**20, "16 MiB"), (MAX_FILE_BYTES + 1, "128")])
def test_oversized_files_are_refused(tmp_path, size, limit):
    path = tmp_path / "large.txt"
    with path.open("wb") as file:
        file.truncate(size)
    with pytest.raises(ValueError, match=limit):
        read_document(path)


def office_package(main):
    link = f'<Relationship Id="a" Type="x/officeDocument" Target="/{main}"/>'
    return zipped({"_rels/.rels": f"<Relationships>{link}</Relationships>", main: "<a/>"})


@pytest.mark.parametrize(
    ("data", "suffix", "name"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ".docx", "password-protected Office"),
        (rb"{\rtf1 text}", ".doc", "RTF"),
        (office_package("xl/workbook.xml"), "", "Excel workbook.*as records"),
        (zipped({"META-INF/manifest.xml": ""}), ".odt", "OpenDocument"),
        (zipped({"notes.txt": "text"}), ".zip", "ZIP archive.*unpack"),
        (gzip.compress(b"text"), "", "gzip"),
        (b"\x89PNG\r\n\x1a\n", ".txt", "image.*OCR"),
        (b"\0\0\0\x18ftypmp42", ".mp4", "video"),
        (b"title".ljust(60, b"\0") + b"BOOKMOBI", ".mobi", "Kindle"),
        (b"From a@example.org Mon Mar 4\n", ".mbox", "mailbox"),
        (b"[Script Info]\n", ".ASS", "SubStation Alpha"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_refused_by_name(data, suffix, name):
    with pytest.raises(ValueError, match=name):
        parse_document(data, suffix)


@pytest.mark.parametrize(
    "text",
    [
        "ID3 builds decision trees.",
        "GIF89a added animation.",
        "From: Facilities\nTo: All\n\nHello.",
    ],
)
def test_text_that_starts_like_another_format_is_plain(text):
    assert parsed(text, "").text == text


def word(body, **options):
    return zipped({"word/document.xml": body}, **options)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: word(b" " * 65 * 2**20), "unpacks to more than 64 MiB"),
        (lambda: word("<a>" * 5000), "nested"),
        (lambda: word("<p/>" * 1_500_001), "1,500,000 elements"),
        (lambda: word(f"<p><t>{'a' * 2_000_001}</t></p>"), "2,000,000 characters"),
        (lambda: word("<p>" + '<r a="" b="" c="" d=""/>' * 100_001), "500,000 nodes"),
        (lambda: word('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'), "DTD"),
        (
            lambda: word('<!DOCTYPE p PUBLIC "a" "b" [<!ENTITY b "c">]><p><t>&b;</t></p>'),
            "readable",
        ),
        (lambda: word("<a><p><t>半截"), "not a readable DOCX"),
        (lambda: word("<a/>")[:-9], "not a readable DOCX"),
        (lambda: word("<a/>", method=zipfile.ZIP_BZIP2), "unusual method"),
        (lambda: zipped(dict.fromkeys(map(str, range(20_001)), "")), "20,000 parts"),
    ],
)
def test_a_bad_package_names_the_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        parse_document(make(), ".docx")


def test_cut_utf8_with_one_whole_quote_is_not_read_as_another_encoding():
    with pytest.raises(ValueError, match="cut short"):
        parse_document("It’s fine, and he said “".encode()[:-1], ".txt")
