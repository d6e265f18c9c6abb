import io

import docx
import pytest
from docx.oxml import parse_xml
from reading import blocks, paragraphs, zipped

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def written(body, styles="", notes=""):
    """A package whose parts have none of their usual names."""

    def links(**targets):
        each = (f'<Relationship Id="{k}" Type="x/{k}" Target="{v}"/>' for k, v in targets.items())
        return f"<Relationships>{''.join(each)}</Relationships>"

    parts = {"main": body, "looks": styles, "notes": notes}
    return zipped(
        {
            "_rels/.rels": links(officeDocument="doc/main.xml"),
            "doc/_rels/main.xml.rels": links(styles="looks.xml", footnotes="/doc/notes.xml"),
            **{f"doc/{name}.xml": f"<w:x {NAMESPACES}>{xml}</w:x>" for name, xml in parts.items()},
        }
    )


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def math(tag, **arguments):
    each = (
        f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in arguments.items()
    )
    return f"<m:oMath><m:{tag}>{''.join(each)}</m:{tag}></m:oMath>"


def test_the_body_is_read_with_changes_accepted():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "内部资料，请勿外传。"
    document.add_heading("为何换水？", 2)
    changed = document.add_paragraph("暂停开放")
    for change in (
        f"<w:del {NAMESPACES}><w:r><w:delText>两</w:delText></w:r></w:del>",
        f"<w:ins {NAMESPACES}><w:r><w:t>三</w:t></w:r></w:ins>",
        f"<w:r {NAMESPACES}><w:instrText>PAGE</w:instrText></w:r>",
    ):
        changed._p.append(parse_xml(change))
    changed.add_run("隐藏").font.hidden = True
    changed.add_run("四").font.strike = True
    changed.add_run("天。\n请谅解。")
    document.add_paragraph("周一放水", "List Bullet")
    document.add_paragraph("先关阀门", "List Bullet 2")
    document.add_paragraph("水温记录。", "Caption")
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "水温", "26"
    assert blocks(saved(document), "") == [
        ("heading", 2, "为何换水"),
        ("paragraph", 0, "暂停开放三天。\n请谅解。"),
        ("item", 1, "周一放水"),
        ("item", 2, "先关阀门"),
        ("caption", 0, "水温记录。"),
        ("row", 0, "| 水温 | 26 |"),
    ]


RAISED = '<w:vertAlign w:val="superscript"/>'
STYLES = f"""
<w:style w:styleId="1"><w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>
<w:style w:styleId="a1"><w:name w:val="章名"/><w:basedOn w:val="1"/></w:style>
<w:style w:styleId="10"><w:name w:val="toc 1"/><w:basedOn w:val="10"/></w:style>
<w:style w:styleId="a2"><w:name w:val="footnote reference"/><w:rPr>{RAISED}</w:rPr></w:style>
<w:style w:styleId="a3"><w:name w:val="指数"/><w:rPr>{RAISED}</w:rPr></w:style>
"""


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("10") + run("-", RAISED) + run("5", RAISED), "10⁻⁵"),
        (run("10") + run("5", '<w:rStyle w:val="a3"/>'), "10⁵"),
        (run("CO") + run("2", '<w:vertAlign w:val="subscript"/>'), "CO₂"),
        (run("25") + run("1", '<w:rStyle w:val="a2"/>'), "25"),
        (run("25") + run("[1-3]", RAISED), "25"),
        (run("kept", '<w:strike w:val="0"/>') + run("gone", "<w:dstrike/>"), "kept"),
        ('<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>', "µg"),
        (run("\uf0b3m", '<w:rFonts w:ascii="Symbol"/>'), "≥µ"),
        (
            run("10") + run("-", '<w:position w:val="6"/>') + run("5", '<w:position w:val="6"/>'),
            "10⁻⁵",
        ),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="0052"/></w:r>', "☑"),
        (math("f", num=3, den=4), "3/4"),
        (run("2") + math("f", num=3, den=4), "2 3/4"),
        (math("f", num="a+b", den="2c"), "(a+b)/(2c)"),
        (math("sSubSup", e="x", sub=1, sup=2), "x₁²"),
        (math("rad", deg="", e="x+1"), "√(x+1)"),
        (math("nary", sub=0, sup=1, e="x"), "∫₀¹ x"),
        (math("d", e="a−b"), "(a−b)"),
    ],
)
def test_facts_keep_their_meaning(runs, text):
    body = paragraph(run("See ") + runs + run(" here."))
    assert paragraphs(written(body, STYLES), ".docx") == [f"See {text} here."]


def test_styles_are_known_by_name_and_inherited():
    body = (
        paragraph(run("为何停航……1"), '<w:pStyle w:val="10"/>')
        + paragraph(run("为何停航"), '<w:pStyle w:val="1"/>')
        + paragraph(run("退款办法"), '<w:pStyle w:val="a1"/>')
        + paragraph(run("带上月票"), '<w:numPr><w:ilvl w:val="1"/><w:numId w:val="3"/></w:numPr>')
        + paragraph(run("渡轮下月"), "<w:rPr><w:del/></w:rPr>")
        + paragraph(run("停航。"), '<w:outlineLvl w:val="9"/>')
        + paragraph(f"<m:oMathPara>{math('f', num=1, den=2)}</m:oMathPara>")
        + paragraph(f"<w:r><w:txbxContent>{paragraph(run('框内文字。'))}</w:txbxContent></w:r>")
    )
    assert blocks(written(body, STYLES, paragraph(run("据交通局统计。"))), ".docx") == [
        ("heading", 1, "为何停航"),
        ("heading", 1, "退款办法"),
        ("item", 2, "带上月票"),
        ("paragraph", 0, "渡轮下月停航。"),
        ("aside", 0, "1/2"),
        ("paragraph", 0, "框内文字。"),
        ("aside", 0, "据交通局统计。"),
    ]
