import pytest
from reading import blocks, zipped

PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf"><manifest>
<item id="two" href="a.xhtml" media-type="application/xhtml+xml"/>
<item id="one" href="text/first%20part.xhtml" media-type="application/xhtml+xml"/>
<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
</manifest><spine><itemref idref="nav"/><itemref idref="one"/><itemref idref="two"/></spine>
</package>"""
FIRST = """<?xml version="1.0"?><html><head><title/></head><body><h1>第一章</h1>
<p>渡轮开了70<a epub:type="noteref" href="#n">1</a>年，
<span epub:type="pagebreak">9</span>下月停航。</p>
<aside epub:type="footnote" id="n">据县志。</aside></body></html>"""
PARTS = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
    "book/content.opf": PACKAGE,
    "book/a.xhtml": "<header><h2>第二章</h2></header>"
    '<p>隧道接替&nbsp;渡轮。</p><p class="comment">妙。</p>',
    "book/text/first part.xhtml": FIRST,
    "book/nav.xhtml": "<p>目录。</p>",
}


def locking(part):
    return {"META-INF/encryption.xml": f'<a><CipherReference URI="book/{part}"/></a>'}


@pytest.mark.parametrize("more", [{}, locking("font.otf")])
def test_chapters_are_read_in_the_order_of_the_spine(more):
    assert blocks(zipped(PARTS | more), "") == [
        ("heading", 1, "第一章"),
        ("paragraph", 0, "渡轮开了70年，下月停航。"),
        ("aside", 0, "据县志。"),
        ("heading", 2, "第二章"),
        ("paragraph", 0, "隧道接替\xa0渡轮。"),
        ("aside", 0, "妙。"),
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (locking("a.xhtml"), "DRM"),
        ({"book/content.opf": PACKAGE.replace("a.xhtml", "b.xhtml")}, "lacks 'book/b.xhtml'"),
        ({"META-INF/container.xml": "<container/>"}, "names no contents"),
        ({"book/a.xhtml": " " * 17 * 2**20}, "more than 16 MiB"),
    ],
    ids=["locked", "missing", "empty", "large"],
)
def test_a_bad_book_names_the_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        blocks(zipped(PARTS | changes), ".epub")
