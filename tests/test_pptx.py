import io

import pptx
from reading import blocks, parsed


def deck():
    presentation = pptx.Presentation()
    last, hidden, first = (
        presentation.slides.add_slide(presentation.slide_layouts[1]) for _ in range(3)
    )
    order = presentation.slides._sldIdLst
    order[:] = reversed(order)
    first.shapes.title.text = "水质\v检测"
    body = first.placeholders[1].text_frame
    body.text = "每升含菌10"
    for text, setting, value in [("5", "baseline", "30000"), ("作废", "strike", "sngStrike")]:
        run = body.paragraphs[0].add_run()
        run.text = text
        run.font._element.set(setting, value)
    inner = body.add_paragraph()
    inner.text, inner.level = "周一放水", 1
    first.notes_slide.notes_text_frame.text = "先讲结论。"
    hidden.shapes.title.text = "备用"
    hidden._element.set("show", "0")
    cells = last.shapes.add_table(1, 2, 0, 0, 9, 9).table.rows[0].cells
    cells[0].text, cells[1].text = "水温", "26"
    last.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "周三恢复开放。"
    presentation.save(file := io.BytesIO())
    return file.getvalue()


def test_slides_are_read_in_the_order_shown():
    assert blocks(deck(), "") == [
        ("heading", 1, "水质检测"),
        ("item", 1, "每升含菌10⁵"),
        ("item", 2, "周一放水"),
        ("paragraph", 0, "先讲结论。"),
        ("row", 0, "| 水温 | 26 |"),
        ("paragraph", 0, "周三恢复开放。"),
    ]


def test_a_page_is_a_slide_and_hidden_slides_count():
    document = parsed(deck(), ".pptx")
    assert [document.page_at(block.start) for block in document.blocks] == [1, 1, 1, 1, 3, 3]
