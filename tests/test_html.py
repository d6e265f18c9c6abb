import pytest
from reading import blocks, paragraphs, prose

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
        ('<?xml version="1.0" encoding="big5"?><p>正文。</p>', ["正文。"]),
        ("<div>" * 900 + "深处。" + "</div>" * 900 + "之后。", ["深处。", "之后。"]),
        ("<p><font>一段。" * 300, ["一段。"] * 300),
        ("", []),
    ],
    ids=["main", "xhtml", "deep", "unclosed", "empty"],
)
def test_html_layouts(page, expected):
    assert paragraphs(page, ".html") == expected


def test_blocks_have_their_kinds():
    page = """<article><h1>停航通知</h1><p class="byline">本报记者发自码头。</p>
    <h2>坚持稳中求进，推动过江交通高质量发展</h2><p>渡轮将于下月停航，由过江隧道和两条公交线路接替。</p>
    <ul><li>月票可以退款<ul><li><p>须带身份证</p></ul></ul>
    <h3>市交通局表示，过江隧道已经通过验收，两条公交线路也已完成试运行，不会影响两岸居民出行。</h3>
    <figure><img src="a.jpg"><figcaption>渡轮驶离码头。</figcaption></figure>
    <table><tr><td>票价<td>2元<tr><td>•<td>老人免票</table>
    <section role="doc-endnotes"><ol><li>据交通局统计。</ol></section></article>"""
    assert [block[:2] for block in blocks(page, ".html")] == [
        ("heading", 1),
        ("aside", 0),
        ("heading", 2),
        ("paragraph", 0),
        ("item", 1),
        ("item", 2),
        ("paragraph", 0),
        ("caption", 0),
        ("row", 0),
        ("item", 1),
        ("aside", 0),
    ]


TEN_TO_THE_FIFTH = "<math><msup><mn>10</mn><mn>5</mn></msup><annotation>x</annotation></math>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>5</sup> or 10<sup>-<b>3</b></sup>", "10⁵ or 10⁻³"),
        ("H<sub>2</sub>O, C<sub>max</sub>, 10<sup>2.5</sup>", "H₂O, C_max, 10^(2.5)"),
        ("2<sup>n+1</sup> and 2<sup>2<sup>n</sup></sup>", "2^(n+1) and 2^(2^n)"),
        ('10<span style="vertical-align: super">5</span>', "10⁵"),
        ("80米<sup>2</sup>，5 km<sup>2</sup>，用<sup>14</sup>C测定", "80米²，5 km²，用¹⁴C测定"),
        ("the 1<sup>st</sup> at 20<sup>o</sup>C, Foo<sup>®</sup>", "the 1st at 20°C, Foo®"),
        ('25<sup><a href="#n1">1</a></sup> and 30<a href="#n2"><sup>2</sup></a>', "25 and 30"),
        ('25<a href="#n1">1</a> in Table <a href="#t">2</a>', "25 in Table 2"),
        ("25<sup>[3]</sup> in a study<sup>4,5</sup> of 2019<sup>6</sup>", "25 in a study of 2019"),
        ("it fell.<sup>7</sup>Then 据统计<sup>8</sup>", "it fell. Then 据统计"),
        ("on <del>Monday</del> <s>Tuesday</s> Friday", "on Friday"),
        ('$<span style="text-decoration: line-through">50</span>30', "$30"),
        ('50 <font face="Symbol">m</font>g', "50 µg"),
        ("50 <span style='font-family:\"Symbol\",serif'>m</span>g", "50 µg"),
        ("<span style='mso-bidi-font-family:Symbol'>mg</span>", "mg"),
        ("<style>/* a */.b,span.c{vertical-align:super}</style>10<span class=c>5</span>", "10⁵"),
        ("<style>.c{text-decoration:line-through}</style><b class='a c'>9</b>5", "5"),
        ('10<span class="superscript">5</span> or 10<i class="sup">6</i>', "10⁵ or 10⁶"),
        ('10<span style="position:relative;top:-3pt">-5</span>', "10⁻⁵"),
        ('共<span style="vertical-align:top">15</span>人', "共15人"),
        ("weight/height<sup>2</sup>，面积=边长<sup>2</sup>", "weight/height²，面积=边长²"),
        ("碳<sup>14</sup>测年", "碳¹⁴测年"),
        ("$5,000<sup>1</sup> for Smith<sup>b</sup>, or x<sup>b</sup>", "$5,000 for Smith, or x^b"),
        ("<math><mn>2</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math>", "2 3/4"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow>"
            "<msqrt><msub><mi>x</mi><mi>i</mi></msub></msqrt></mfrac></math>",
            "(a+1)/(√(x_(i)))",
        ),
        (
            "<mml:math><mml:mroot><mml:mn>8</mml:mn><mml:mn>3</mml:mn></mml:mroot></mml:math>",
            "³√(8)",
        ),
        (f'<span style="display: none">{TEN_TO_THE_FIFTH}</span><img alt="x">', "10⁵"),
        (f'{TEN_TO_THE_FIFTH}<span class="katex-html">105</span>', "10⁵"),
        ('<span class="MathJax">105</span><script type="math/tex">10^5</script>', "$10^5$"),
        (r'<img class="latex" alt="\frac34">', r"$\frac34$"),
    ],
)
def test_facts_keep_their_meaning(markup, text):
    assert prose(f"<p>See {markup} here.</p>", ".html") == [f"See {text} here."]


STORY = [
    "渡轮将于下月十五日停航，由过江隧道和两条公交线路接替。",
    "已购月票的旅客可以到码头售票处全额退款，须带身份证。",
    "交通局表示，两条公交线路的票价与渡轮相同，首末班时间不变。",
]
BODY = "".join(f"<p>{sentence}</p>" for sentence in STORY)
MENU = "<ul>" + '<li><a href="/news">本地新闻</a></li>' * 9 + "</ul>"
COMMENT = "<p>早就该修隧道了，每天等船要半个小时，刮风下雨还停航，上班经常迟到。</p>"


@pytest.mark.parametrize(
    "page",
    [
        f'<div class="post comments">{BODY}</div>',
        f'{MENU}<div class="post comments">{BODY}</div>',
        f'{MENU}<div class="content" style="visibility: hidden">{BODY}</div>',
        f'{MENU}<div style="display: none">{BODY}</div>',
        f'<div class="has-footnotes">{BODY}</div>',
        f"<nav>{MENU}{BODY}",
        f"<title>{BODY}",
        f"<button>{BODY}",
        f"<div><sup>{BODY}",
        "<pre>" + "\n\n".join(STORY) + "</pre>",
        f'{MENU}<article>{BODY}</article><div id="comments">{COMMENT * 20}</div>',
        f'{MENU}<div class="a"><article>{BODY}</article></div><div class="b">'
        '<p>登录以后可以收藏文章，还能收到每日推送。</p><a href="/1">油价今晚上调</a></div>',
    ],
    ids=range(12),
)
def test_the_article_survives_and_the_chrome_does_not(page):
    assert prose(page, ".html") == STORY


def test_a_page_of_one_sentence_survives():
    assert prose(f"{MENU}<div>明天停航。</div><footer>版权所有。</footer>", ".html") == [
        "明天停航。"
    ]


def test_a_long_report_keeps_every_section():
    sections = [f"第{'一二三四五六七八九'[n]}部分说明。" + STORY[n % 3] * 20 for n in range(9)]
    body = "".join(
        f'<div class="{name}"><p>{text}</p></div>'
        for name, text in zip("abcdefghi", sections, strict=True)
    )
    assert prose(f"{MENU * 5}<article>{body}</article>", ".html") == sections


def test_a_page_header_gives_its_title_and_no_prose():
    page = "<header><h1>标题</h1><p>口号。</p></header><p>正文内容。</p>"
    assert (paragraphs(page, ".html")[0], prose(page, ".html")) == ("标题", ["正文内容。"])


@pytest.mark.parametrize(
    ("copies", "kinds"),
    [(30, ["aside", "aside", "heading", "paragraph"]), (1, ["paragraph"] * 4)],
)
def test_the_cover_lines_of_a_long_document_are_context(copies, kinds):
    cover = "<p>某某轮渡股份有限公司<p>滨江路66号4号楼<p>关于渡轮停航的公告"
    assert [kind for kind, *_ in blocks(cover + BODY * copies, ".html")[:4]] == kinds


def test_a_note_in_brackets_is_not_a_covers_title():
    cover = "<p>某某轮渡股份有限公司<p>（本公告同时刊登于公司网站）"
    assert [kind for kind, *_ in blocks(cover + BODY * 30, ".html")[:2]] == ["aside"] * 2


@pytest.mark.parametrize(("numbers", "kind"), [("13379", "aside"), ("31397", "paragraph")])
def test_lines_that_end_in_rising_numbers_are_contents(numbers, kind):
    lines = "".join(f"<p>航线运营情况{number}" for number in numbers)
    assert [found for found, *_ in blocks(BODY * 30 + lines, ".html")[-5:]] == [kind] * 5


def test_preformatted_mail_is_prose_and_code_is_not():
    page = (
        "<pre>&gt; Does the ferry still run?\n\nNo, it stops\nnext month.</pre>"
        "<pre>def stop(ferry):\n    return ferry.stop()  # It stops next month.</pre>"
    )
    assert blocks(page, ".html") == [
        ("aside", 0, "Does the ferry still run?"),
        ("paragraph", 0, "No, it stops\nnext month."),
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            ["2、该合同金额较大，约占公司最近一个会计年度营业总收入的", "75%。", "3、合同已生效。"],
            ["2、该合同金额较大，约占公司最近一个会计年度营业总收入的75%。", "3、合同已生效。"],
        ),
        (
            ["The council voted on Monday to close the ferry, which", "12", "has run since 1950."],
            ["The council voted on Monday to close the ferry, which has run since 1950."],
        ),
        (["某某生物化工股份有限公司关于签订海外经营重大合同的公告", "本公司保证内容真实。"], None),
        (["一、坚持稳中求进，推动过江交通高质量发展再上新台阶", "渡轮将于下月停航。"], None),
        (["Council Votes to Close the Last Ferry on the River", "It has run since 1950."], None),
    ],
)
def test_lines_that_a_converter_broke_are_rejoined(lines, expected):
    page = "".join(f"<div>{line}</div>" for line in lines)
    assert paragraphs(page, ".html") == (expected or lines)


def test_table_cells_are_not_joined():
    cells = ["Ferries that were built before the tunnel was opened", "not in use."]
    assert paragraphs(f"<table><tr><td>{cells[0]}<td>{cells[1]}</table>", ".html") == cells


@pytest.mark.parametrize(("tags", "limit"), [("<div>", 1000), ("<math>", 100)])
def test_deep_nesting_is_refused_not_truncated(tags, limit):
    with pytest.raises(ValueError, match=f"nested more than {limit} deep"):
        paragraphs(tags * 100_000 + "深处。", ".html")


def test_too_many_elements_are_refused():
    with pytest.raises(ValueError, match="1,500,000 elements"):
        paragraphs("<p>a" * 1_500_001, ".html")


def test_a_page_too_deep_for_the_library_is_still_read():
    page = MENU * 20 + "<article>" + f"<ul><li>{STORY[0]}" * 450
    assert prose(page, ".html") == STORY[:1] * 450


def test_a_numbered_label_without_its_value_is_not_prose():
    page = "<p>1、产品名称：</p><p>聚丙烯酰胺</p><p>2、合同金额：八万元。</p>"
    assert prose(page, ".html") == ["聚丙烯酰胺", "2、合同金额：八万元。"]
