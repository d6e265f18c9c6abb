import pytest
from reading import blocks, paragraphs, prose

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
[^1]: 见附件
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_gives_prose_only(line_end):
    assert blocks("\ufeff" + MARKDOWN.replace("\n", line_end), ".md") == [
        ("heading", 1, "换水通知"),
        ("paragraph", 0, "注意：水质检测未达标，详见报告。"),
        ("paragraph", 0, "正文继续。"),
        ("paragraph", 0, "四个空格缩进的段落。"),
        ("aside", 0, "$$ x^2 $$"),
        ("paragraph", 0, "Use drain first, then refill."),
        ("item", 1, "周一放水"),
        ("item", 2, "先关阀门"),
        ("row", 0, "| 项目 | 数值 |"),
        ("row", 0, "| 水温 | 26 |"),
        ("aside", 0, "见附件"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\n\n第一段。\n\n---\n\n第二段。", ["第一段。", "第二段。"]),
        ("用<script>和List<T>举例。\n\n第二段。", ["用<script>和List<T>举例。", "第二段。"]),
        (
            "---\nNote: it stops.\n\nA tunnel opens.\n\n---\nBye.",
            ["Note: it stops.", "A tunnel opens.", "Bye."],
        ),
        ("---\nNote: it stops.\n\n---\nBye.", ["Note: it stops.", "Bye."]),
        ("    渡轮明天停航。\n\n    市交通局", ["渡轮明天停航。", "市交通局"]),
        ("    The ferry stops *next* month.", ["The ferry stops next month."]),
        ("<script> runs code.\n\nSo does this.", ["<script> runs code.", "So does this."]),
        ("<!-- starts a comment.\n\nSo it does.", ["<!-- starts a comment.", "So it does."]),
        ("<title>\n\n正文。", ["<title>", "正文。"]),
        ("前文。\n\n<nav>\n\n正文。", ["前文。", "<nav>", "正文。"]),
        ("<div><style></div>\n\n正文。", ["<style>", "正文。"]),
        ("<div>\n\n正文。", ["正文。"]),
        ("The <s> token starts a text.", ["The <s> token starts a text."]),
        ("$$a$$ is less than $$b$$", ["$$a$$ is less than $$b$$"]),
        ("$$\na\n=\nb\n$$\nIt follows that\n$$\nc\n$$", ["$$ a = b $$ It follows that $$ c $$"]),
        ("按<kbd>F5</kbd>刷新。<!-- 注释 -->", ["按F5刷新。"]),
        ("[下载安装包](a.zip)\n\n正文。", ["正文。"]),
    ],
)
def test_markdown_keeps_text_that_looks_like_markup(text, expected):
    assert paragraphs(text, ".md") == expected


@pytest.mark.parametrize(
    "text",
    [
        "It has 2**10 rows and 3**4 columns.",
        "It measures 2*3*4 metres, or a*b*c.",
        "请联系张**，电话138****1234。",
        "要等3~~5天或7~~9天。",
        r"So $a_1 * b_2 * \{c\}$ and \(x_i * y_j\) hold.",
    ],
)
def test_operators_and_formulas_stay(text):
    assert prose(text, ".md") == [text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On ~~Monday~~ Friday.", "On Friday."),
        ("It costs $5, or **$10** with 10<sup>5</sup>.", "It costs $5, or $10 with 10⁵."),
        ("It rose 25[^a] points.", "It rose 25 points."),
        ("It rose 25<sup>[1](#note)</sup> points.", "It rose 25 points."),
        ("他说**“不行”**就走了，涨了**5%**以上。", "他说“不行”就走了，涨了5%以上。"),
    ],
)
def test_markup_goes_and_facts_stay(text, expected):
    assert prose(text, ".md") == [expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">" * 100_000 + " 深处。", "nested"),
        ("- " * 100 + "深处。", "nested"),
        ("[" * 200_000, "paragraph"),
        ("a\n" * 200_000, "lines"),
    ],
    ids=["quotes", "lists", "paragraph", "lines"],
)
def test_markdown_past_a_limit_is_refused_not_truncated(text, cause):
    with pytest.raises(ValueError, match=cause):
        paragraphs(text, ".md")


@pytest.mark.parametrize(
    "text",
    [
        "长*宽*高为3米*4米*5米，总价=单价*数量*折扣。",
        "1986. It was a dry year.",
        "If a<b and c>d, stop.",
        "[注]: 票价不含保险。",
    ],
)
def test_text_that_only_looks_like_markup_is_kept(text):
    assert blocks(text, ".md") == [("paragraph", 0, text)]


def test_prose_beside_a_careless_rule_heading_or_fence_stays_prose():
    source = "#通知\n明天停航。\n---\n```\nls\n\nThe ferry stops for the whole day."
    assert blocks(source, ".md")[:2] == [("heading", 1, "通知"), ("paragraph", 0, "明天停航。")]
    assert blocks(source, ".md")[-1] == ("paragraph", 0, "The ferry stops for the whole day.")
    assert blocks("---\n注意：明天停航\n---\n", ".md")[0][2] == "注意：明天停航"
