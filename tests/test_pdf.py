import io
import sys
import zlib

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from kse_edge.runtime.documents import parse_document


def paragraphs(data, suffix):
    return parse_document(data, suffix).text.split("\n\n")


def pdf(*pages, font="STSong-Light", **options):
    """Each page is a list of (x, y, size, lines), or of images."""
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(file := io.BytesIO(), **options)
    for page in pages:
        for item in page:
            if isinstance(item, Image.Image):
                canvas.drawImage(ImageReader(item), 0, 0, 595, 842)
                continue
            x, y, size, lines = item
            canvas.setFont(font, size)
            for index, line in enumerate(lines):
                canvas.drawString(x, y - 1.5 * size * index, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def test_pdf_sentences_are_rejoined_across_columns_and_pages():
    body = (
        "检修人员在过去一个月里逐一排查了全部管道和阀门，发现循环水泵的密封圈已经严重老化，"
        "池底也有多处瓷砖松动。馆方决定把池水全部放空，等新的部件运到以后再统一更换，随后重新注水。"
    )
    lines = [body[start : start + 14] for start in range(0, len(body), 14)]
    header = (72, 800, 12, ["内部资料，请勿外传。"])
    first = [
        header,
        (72, 740, 18, ["游泳馆检修情况的说明"]),
        (72, 700, 12, lines[:2]),
        (320, 700, 12, lines[2:4]),
        (72, 200, 8, ["注：水泵已用十年。"]),
        (280, 40, 12, ["第 1 页 共 2 页"]),
    ]
    second = [header, (72, 740, 12, [*lines[4:], "会员卡顺延。"]), (280, 40, 12, ["- 2 -"])]
    assert paragraphs(pdf(first, second), ".pdf") == [
        "游泳馆检修情况的说明",
        body,
        "注：水泵已用十年。",
        "会员卡顺延。",
    ]


def test_pdf_hyphens_and_lists():
    prose = [
        "The well-known pump failed during its yearly inspec-",
        "tion, and the crew traced the fault to another well-",
        "known weak spot.",
    ]
    items = ["Drain the large pool first", "Replace the seals"]
    pages = [(72, 700, 11, prose), (72, 60, 11, ["7"])], [(200, 700, 11, items)]
    assert paragraphs(pdf(*pages, font="Helvetica"), "") == [
        "The well-known pump failed during its yearly inspection, "
        "and the crew traced the fault to another well-known weak spot.",
        *items,
    ]


def test_pdf_body_lines_that_repeat_are_kept():
    pages = [[(72, 780, 12, [f"第{page}{n}号泵运转正常。" for n in range(40)])] for page in (1, 2)]
    assert parse_document(pdf(*pages), ".pdf").text.count("运转正常") == 80


def pdf_that_unpacks_to(mebibytes):
    packer = zlib.compressobj()
    start, more = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    stream = start + more * mebibytes
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>"
    ) % (len(stream), stream)


SCAN = [Image.new("L", (8, 8))]
TYPED = [(72, 700, 12, ["只有封面是文字。"])]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pdf([*SCAN, (280, 40, 12, ["1"])]), "has no text.*OCR"),
        (lambda: pdf(TYPED, SCAN, SCAN), "2 of the PDF's 3 pages are scans"),
        (lambda: pdf(TYPED, encrypt="secret"), "encrypted"),
        (lambda: pdf(TYPED)[:300], "damaged"),
        pytest.param(
            lambda: pdf_that_unpacks_to(4000),
            "unpacks to more than",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limit"),
        ),
    ],
)
def test_bad_pdf_names_the_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        parse_document(make(), ".pdf")


def test_pdf_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(ImportError, match="'documents' extra"):
        parse_document(b"%PDF-1.4", ".pdf")
