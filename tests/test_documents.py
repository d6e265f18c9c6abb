import io
import subprocess
import sys
import zipfile

import docx
import pytest
from docx.oxml import parse_xml

from kse_edge.runtime.documents import MAX_FILE_BYTES, decode_text, parse_document, read_document

SIMPLIFIED = "游泳馆下周换水，暂停开放三天。\r\n会员卡的有效期自动顺延。"
TRADITIONAL = "游泳館下週換水，暫停開放三天。\r\n會員卡的有效期自動順延。"
ENGLISH = "The pool is shut. “It won’t take long,” the manager said."


def paragraphs(source, suffix):
    data = source.encode() if isinstance(source, str) else source
    return parse_document(data, suffix).text.split("\n\n")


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


PAGE = """<!DOCTYPE html><html><head><meta charset="gbk"><title>站名</title>
<style>p { color: red }</style><script>var a = "<p>脚本。</p>";</script></head>
<body class="has-sidebar"><header>欢迎光临。</header><nav>请选择栏目。</nav>
<div><a href="/">首页</a> | <a href="/news">新闻</a></div><div id="sidebar">热门推荐。</div>
<h1>为何换水？</h1><!-- 注释。 -->
<p>水质<b>检测</b>未达
   标，详见<a href="/r">报告</a>。<p hidden>隐藏的话。<p>Salt &amp; chlorine
   are <code>low</code>.<br>第二行。</p><pre>drain --all</pre>
<ul><li>周一放水<li>周三注水</ul>
<table><tr><td>水温<td>26<tr><td>备注<td>儿童池照常开放。</table>
<footer>版权所有。</footer></body></html><p>页尾之后。</p>"""


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize("suffix", [".HTML", ""])
def test_html_gives_prose_only(encoding, suffix):
    assert paragraphs(PAGE.encode(encoding), suffix) == [
        "为何换水",
        "水质检测未达标，详见报告。",
        "Salt & chlorine are low.\n第二行。",
        "周一放水",
        "周三注水",
        "| 水温 | 26 |",
        "备注",
        "儿童池照常开放。",
        "页尾之后。",
    ]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>订阅我们。</p><main><header><h1>标题</h1></header>正文。</main>", ["标题", "正文。"]),
        ("<header><h1>标题</h1><p>口号。</p></header><p>正文。</p>", ["标题", "正文。"]),
        ('<?xml version="1.0" encoding="big5"?><p>正文。</p>', ["正文。"]),
        ("<div>" * 900 + "深处。" + "</div>" * 900 + "之后。", ["深处。", "之后。"]),
        ("<p><font>一段。" * 300, ["一段。"] * 300),
        ("", [""]),
    ],
    ids=["main", "header", "xhtml", "deep", "unclosed", "empty"],
)
def test_html_layouts(page, expected):
    assert paragraphs(page, ".html") == expected


MARKDOWN = """---
title: 元数据。
---
# 换水通知

**注意：**水质检测未达
标，详见[报告][r]。[^1] ![照片](a.png)

```sh
echo 代码。
```

    indented_code()

正文继续。

    四个空格缩进的段落。

$$
x^2
$$

> Use `drain` *first*,
> then refill.

- [x] 周一放水
  - 先关阀门

| 项目 | 数值 |
|---|---|
| 水温 | 26 |

<script>alert("脚本。")</script>

[r]: https://example.org/report
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_gives_prose_only(line_end):
    assert paragraphs("\ufeff" + MARKDOWN.replace("\n", line_end), ".md") == [
        "换水通知",
        "注意：水质检测未达标，详见报告。",
        "正文继续。",
        "四个空格缩进的段落。",
        "Use drain first, then refill.",
        "周一放水",
        "先关阀门",
        "| 项目 | 数值 |",
        "| 水温 | 26 |",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\n\n第一段。\n\n---\n\n第二段。", ["第一段。", "第二段。"]),
        ("用<script>和List<T>举例。\n\n第二段。", ["用<script>和List<T>举例。", "第二段。"]),
        ("按<kbd>F5</kbd>刷新。<!-- 注释 -->", ["按F5刷新。"]),
        ("[下载安装包](a.zip)\n\n正文。", ["正文。"]),
    ],
)
def test_markdown_keeps_text_that_looks_like_markup(text, expected):
    assert paragraphs(text, ".md") == expected


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        ("<div>" * 100_000 + "深处。", ".html", "nested"),
        (">" * 100_000 + " 深处。", ".md", "nested"),
        ("- " * 100 + "深处。", ".md", "nested"),
        ("[" * 200_000, ".md", "paragraph"),
        ("a\n" * 200_000, ".md", "lines"),
    ],
    ids=["html", "quotes", "lists", "paragraph", "lines"],
)
def test_markup_past_a_limit_is_refused_not_truncated(text, suffix, cause):
    with pytest.raises(ValueError, match=cause):
        paragraphs(text, suffix)


WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def test_docx_gives_the_body_with_changes_accepted():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "内部资料，请勿外传。"
    document.add_heading("为何换水？")
    paragraph = document.add_paragraph("暂停开放")
    for change in (
        f"<w:del {WORD}><w:r><w:delText>两</w:delText></w:r></w:del>",
        f"<w:ins {WORD}><w:r><w:t>三</w:t></w:r></w:ins>",
        f"<w:r {WORD}><w:instrText>PAGE</w:instrText></w:r>",
    ):
        paragraph._p.append(parse_xml(change))
    paragraph.add_run("隐藏").font.hidden = True
    paragraph.add_run("天。\n请谅解。")
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "水温", "26"
    document.save(file := io.BytesIO())
    expected = ["为何换水", "暂停开放三天。\n请谅解。", "| 水温 | 26 |"]
    assert paragraphs(file.getvalue(), ".docx") == paragraphs(file.getvalue(), "") == expected


def archive(content, name="word/document.xml"):
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        zipped.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: archive(b" " * 65 * 2**20), "unpacks to more than 64 MiB"),
        (lambda: archive("<a>" * 5000), "nested"),
        (lambda: archive('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'), "DTD"),
        (lambda: archive("<a><p><t>半截"), "not a readable DOCX"),
        (lambda: archive("<a/>")[:-9], "not a readable DOCX"),
        (lambda: archive("<a/>", "xl/workbook.xml"), "not a Word document"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "password"),
    ],
)
def test_bad_docx_names_the_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        parse_document(make(), ".docx")
