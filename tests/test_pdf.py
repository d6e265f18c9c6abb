import io
import os
import re
import sys
import textwrap
import threading
import tracemalloc
import zlib

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from kse_edge.runtime.documents import load_document, parse_document
from kse_edge.runtime.documents.pdf_characters import plain_characters


def paragraphs(data, suffix):
    return parse_document(data, suffix).text.split("\n\n")


def blocks(*pages, **options):
    document = parse_document(pdf(*pages, font="Helvetica", **options), ".pdf")
    return [(kind, document.text[start:end]) for start, end, kind, _ in document.blocks]


def pdf(*pages, font="STSong-Light", **options):
    """Each page is a list of images, functions of the canvas, and (x, y, size, lines[, font])."""
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(file := io.BytesIO(), **options)
    for page in pages:
        for item in page:
            if isinstance(item, Image.Image):
                canvas.drawImage(ImageReader(item), 0, 0, 595, 842)
            elif callable(item):
                item(canvas)
            else:
                x, y, size, lines, own_font, *_ = *item, font
                canvas.setFont(own_font, size)
                for index, line in enumerate(lines):
                    canvas.drawString(x, y - 1.5 * size * index, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


BOLD = "Helvetica-Bold"
PROSE = (
    "The crew spent a month checking every pipe and valve in the building, and found that the "
    "seals of the main pump had worn through. The city has decided to drain the pool, replace "
    "the parts in one go and open again in the spring."
)
LINES = textwrap.wrap(PROSE, 48)


def test_a_file_on_disk_is_never_held_in_memory(tmp_path, monkeypatch):
    data, size = pdf([(72, 700, 11, LINES)], font="Helvetica"), 100 * 2**20
    with (path := tmp_path / "large.pdf").open("wb") as file:
        file.write(data)
        file.seek(size)
        file.write(data[data.rindex(b"\nstartxref") :])
    monkeypatch.setattr("kse_edge.runtime.documents.pdf.MAX_MEMORY_BYTES", size)
    tracemalloc.start()
    try:
        assert load_document(path).text == PROSE
        assert tracemalloc.get_traced_memory()[1] < size / 10
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe_is_read_like_a_file(tmp_path):
    os.mkfifo(path := tmp_path / "piped")
    data = pdf([(72, 700, 11, LINES)], font="Helvetica")
    threading.Thread(target=path.write_bytes, args=[data], daemon=True).start()
    assert load_document(path).text == PROSE


def test_sentences_are_rejoined_across_columns_and_pages():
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
        "注：水泵已用十年。",
        body,
        "会员卡顺延。",
    ]


def test_hyphens_and_lists():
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


def test_body_lines_that_repeat_are_kept():
    pages = [[(72, 780, 12, [f"第{page}{n}号泵运转正常。" for n in range(40)])] for page in (1, 2)]
    assert parse_document(pdf(*pages), ".pdf").text.count("运转正常") == 80


def test_the_parts_of_a_paper_are_marked_and_its_sentences_stay_whole():
    first = [
        (72, 772, 8, ["This journal prints news of interest to engineers."]),
        (72, 750, 18, ["Why Pumps Fail"]),
        (72, 730, 11, ["Jane Roe and John Doe of the River Institute"]),
        (72, 690, 11, ["1 Introduction"], BOLD),
        (72, 670, 11, LINES[:2]),
        (72, 120, 8, ["1 The pump was ten years old when it failed."]),
    ]
    second = [
        *[(x, 760, 9, cells) for x, cells in [(72, ["Part"]), (200, ["Age"]), (260, ["Cost"])]],
        *[(x, 745, 9, cells) for x, cells in [(72, ["Main pump"]), (200, ["10"]), (260, ["950"])]],
        (72, 720, 9, ["Table 1: The parts that were replaced."]),
        (72, 680, 11, LINES[2:]),
        (72, 600, 11, ["1.1 Costs"], BOLD),
        (72, 580, 11, ["Table 1 shows what the city paid.", "\u2022 Seals cost the most"]),
        (72, 520, 11, ["References"], BOLD),
        (72, 500, 11, ["Roe, J. (2019). A study of seals. Pump Letters."]),
    ]
    assert blocks(first, second) == [
        ("aside", "This journal prints news of interest to engineers."),
        ("heading", "Why Pumps Fail"),
        ("aside", "Jane Roe and John Doe of the River Institute"),
        ("heading", "1 Introduction"),
        ("aside", "1 The pump was ten years old when it failed."),
        ("paragraph", PROSE),
        ("row", "| Part | Age | Cost |"),
        ("row", "| Main pump | 10 | 950 |"),
        ("caption", "Table 1: The parts that were replaced."),
        ("heading", "1.1 Costs"),
        ("paragraph", "Table 1 shows what the city paid."),
        ("item", "Seals cost the most"),
        ("heading", "References"),
        ("aside", "Roe, J. (2019). A study of seals. Pump Letters."),
    ]
    document = parse_document(pdf(first, second, font="Helvetica"), ".pdf")
    assert [block.level for block in document.blocks if block.kind == "heading"] == [1, 2, 3, 2]


def test_a_tables_wrapped_cells_are_whole_and_its_sentences_stay_prose():
    cells = [
        (72, 700, ["项目"]),
        (200, 700, ["说明"]),
        (72, 675, ["购买商品支付的", "现金"]),
        (200, 680, ["本期预付款减少", "，因为客户推迟", "了付款。"]),
    ]
    document = parse_document(pdf([(x, y, 10, lines) for x, y, lines in cells]), ".pdf")
    assert [(kind, document.text[start:end]) for start, end, kind, _ in document.blocks] == [
        ("row", "| 项目 | 说明 |"),
        ("row", "购买商品支付的现金"),
        ("paragraph", "本期预付款减少，因为客户推迟了付款。"),
    ]


def test_each_offset_knows_its_page():
    pages = [(72, 700, 11, LINES[:2]), (72, 120, 8, ["1 A note."])], [], [(72, 700, 11, LINES[2:])]
    document = parse_document(pdf(*pages, font="Helvetica"), ".pdf")
    words = ["A note", "The crew", LINES[1], LINES[2], "The city"]
    assert [document.page_at(document.text.index(each)) for each in words] == [1, 1, 1, 3, 3]


def test_prose_in_another_size_stays_prose():
    lead, quote = "The pool will stay shut until the spring.", "No one may swim during the works."
    page = [(72, 760, 15, [lead]), (72, 720, 11, LINES), (72, 600, 9, [quote])]
    assert blocks(page) == [("paragraph", lead), ("paragraph", PROSE), ("paragraph", quote)]


def test_the_lines_of_a_slide_are_not_context():
    points = ["Drain the large pool", "Replace all of the seals", "Refill it before May"]
    slide = [(72, 760, 30, ["Plan"]), (72, 700, 20, points)]
    assert blocks(slide) == [("heading", "Plan"), *(("paragraph", point) for point in points)]


def test_a_last_line_shorter_than_the_indent_is_joined():
    page = [(96, 700, 12, ["检修人员排查了全部管道，没有发现漏"]), (72, 682, 12, ["水。"])]
    assert paragraphs(pdf(page), ".pdf") == ["检修人员排查了全部管道，没有发现漏水。"]


def test_the_uneven_sizes_of_recognised_text_do_not_part_a_sentence():
    lines = ["检修人员排查了全部管道，发现循环", "水泵的密封圈已经老化，池底也有多", "处瓷砖松动。"]
    page = [(72, 700 - 18 * row, 12 - 1.5 * (row % 2), [line]) for row, line in enumerate(lines)]
    assert paragraphs(pdf(page), ".pdf") == ["".join(lines)]


def test_columns_that_were_drawn_across_the_page_are_read_downwards():
    lines = textwrap.wrap(PROSE, 36)
    page = [
        (x, 700 - 15 * row, 11, [line])
        for row in range(4)
        for x, line in zip((72, 320), lines[row::4], strict=False)
    ]
    assert " ".join(text for _, text in blocks(page)) == PROSE


def test_a_stretched_line_is_not_a_table_row():
    words = [
        (x, 685, 11, [word]) for x, word in [(72, "natural"), (140, "language"), (218, "tools")]
    ]
    page = [
        (72, 700, 11, ["The team has spent years building"]),
        *words,
        (72, 670, 11, ["for it."]),
    ]
    expected = "The team has spent years building natural language tools for it."
    assert blocks(page) == [("paragraph", expected)]


def test_a_drop_cap_starts_its_word():
    page = [(72, 683, 40, ["T"]), (98, 700, 11, [LINES[0][1:], LINES[1]]), (72, 667, 11, LINES[2:])]
    assert blocks(page) == [("paragraph", PROSE)]


def stamp(angle=0, size=40, x=150, opacity=1, tag=""):
    def draw(canvas):
        canvas.saveState()
        canvas.setFont("Helvetica", size)
        canvas.setFillAlpha(opacity)
        canvas.translate(x, 660)
        canvas.rotate(angle)
        canvas.addLiteral(tag and f"/Artifact <</Subtype /{tag}>> BDC")
        canvas.drawString(0, 0, "Internal draft")
        canvas.addLiteral(tag and "EMC")
        canvas.restoreState()

    return draw


@pytest.mark.parametrize(
    "watermark",
    [stamp(angle=45), stamp(opacity=0.2), stamp(size=11, tag="Watermark"), stamp(90, 11, x=30)],
    ids=["slanted", "pale", "tagged", "in the margin"],
)
def test_watermarks_are_left_out(watermark):
    page = [(72, 700, 11, LINES[:2]), watermark, (72, 667, 11, LINES[2:])]
    assert blocks(page) == [("paragraph", PROSE)]


def test_sideways_text_amid_the_page_is_kept_as_context():
    page = [(72, 500, 11, LINES), stamp(90, 11)]
    assert blocks(page) == [("paragraph", PROSE), ("aside", "Internal draft")]


@pytest.mark.parametrize("drawn_with_the_lines", [False, True])
def test_margin_line_numbers_are_left_out(drawn_with_the_lines):
    lines = [(72, 700 - 22 * row, 11, [line]) for row, line in enumerate(LINES)]
    numbers = [(48, y, 11, [str(11 + row)]) for row, (_, y, *_) in enumerate(lines)]
    page = numbers + lines
    if drawn_with_the_lines:
        page.sort(key=lambda item: -item[1])
    assert blocks(page) == [("paragraph", PROSE)]


def test_a_column_of_years_is_not_line_numbers():
    years = [str(year) for year in range(2015, 2020)]
    found = blocks([(40, 700, 11, years), (80, 700, 11, ["The city replaced a main pump."] * 5)])
    assert all(any(year in text for _, text in found) for year in years)


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("drawn_at", [0, 90, 180, 270])
def test_a_turned_page_reads_the_same(rotate, drawn_at):
    def turn(canvas):
        canvas.setPageRotation(rotate)
        canvas.translate(400, 400)
        canvas.rotate(drawn_at)
        canvas.translate(-400, -400)

    page = [turn, (72, 700, 11, LINES[:3]), (400, 700, 11, LINES[3:]), (400, 30, 11, ["7"])]
    assert blocks(page, pagesize=(800, 800)) == [("paragraph", PROSE)]


def scripted(y, size, marked, font="Helvetica"):
    """Draws "^{...}" raised and "_{...}" lowered."""

    def draw(canvas):
        text = canvas.beginText(72, y)
        for script, small, plain in re.findall(r"([_^])\{(.*?)\}|([^_^]+)", marked):
            text.setFont(font, 0.7 * size if script else size)
            text.setRise({"^": 0.35, "_": -0.15, "": 0}[script] * size)
            text.textOut(small or plain)
        text.setRise(0)
        canvas.drawText(text)

    return draw


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (
            "It held 3 x 10^{5} cells per m^{2} at 10^{-3} bar.",
            "It held 3 x 10⁵ cells per m² at 10⁻³ bar.",
        ),
        ("H_{2}O is dated by ^{14}C in the lab.", "H₂O is dated by ¹⁴C in the lab."),
        ("The seals had worn.^{12} Others^{3,4} agree.", "The seals had worn. Others agree."),
    ],
)
def test_raised_and_lowered_characters_keep_their_meaning(marked, expected):
    page = [(72, 760, 12, LINES), scripted(600, 11, marked)]
    assert blocks(page)[-1] == ("paragraph", expected)


def test_a_mark_that_has_a_footnote_is_not_an_exponent():
    page = [
        (72, 760, 11, LINES),
        scripted(600, 11, "The FAA^{2} counted 350^{3} pumps in 10^{2} towns."),
        scripted(120, 8, "^{2}An agency."),
        scripted(108, 8, "^{3}A rough count."),
    ]
    assert blocks(page)[1:] == [
        ("paragraph", "The FAA counted 350 pumps in 10² towns."),
        ("aside", "An agency."),
        ("aside", "A rough count."),
    ]


def test_look_alikes_become_the_characters_that_were_typed():
    assert (
        plain_characters("\u2f2f\u2f08 \u2ed3\u2ec4\u2ed4\u2ecb\u2ef0 \ufb01t")
        == "工人 长西门车龙 fit"
    )
    assert plain_characters("5 \uf06dg", "Symbol") == "5 µg"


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


def test_a_pdf_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(ImportError, match="'documents' extra"):
        parse_document(b"%PDF-1.4", ".pdf")


@pytest.mark.parametrize(
    ("label", "font"),
    [("AGENCY: Office of Ferries.", "Helvetica"), ("编制单位：东港轮渡公司", "STSong-Light")],
)
def test_the_labels_of_a_form_are_asides(label, font):
    page = [(72, 700, 10, LINES), (72, 560, 10, [label], font)]
    assert blocks(page) == [("paragraph", PROSE), ("aside", label)]


def test_a_statement_without_a_stop_is_not_a_cover_line():
    statement = "停水时间为5月3日8时至18时"
    top = [(72, 760, 18, ["Notice"]), (72, 720, 10, [statement], "STSong-Light")]
    assert ("paragraph", statement) in blocks([*top, (72, 680, 10, LINES)])
