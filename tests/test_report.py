"""The HTML report: its markup, and what a reader does with it in a browser."""

from pathlib import Path

import lxml.html
import pytest
from browsing import (
    FAR_QUESTION,
    FAR_TEXT,
    MARKUP,
    chromium,
    follow_links_both_ways,
    is_in_sight,
    visit,
)
from running import NOTICE, SENTENCES, expected, extract, library, write_jsonl

from kse_edge.runtime.options import Options
from kse_edge.runtime.output.page import marked_article
from kse_edge.runtime.splitting.blocks import Block, Cue, Document

ENGLISH = "The ferry stops running in May. A tunnel will replace it. Fares stay the same."


def article(document, **options):
    options = Options(**options)
    [ranking] = library().try_rank_many([options.request(document)])
    return lxml.html.fromstring(marked_article(ranking, options))


def test_the_text_is_whole_and_its_key_sentences_are_marked():
    text = f"𠮷😀这家店\u202e今天开业。\n页面里的{MARKUP}只是普通的文字而已。\n\n{NOTICE}"
    page = lxml.html.fromstring(extract("--format", "html", stdin=text.encode()).out)
    [document] = page.find_class("document")
    assert document.text_content() == text
    assert [each.text for each in document.iter("bdi")] == ["\u202e"]
    marks = {int(mark.get("data-rank")): mark.text_content() for mark in document.iter("mark")}
    assert marks == {each["rank"]: each["text"] for each in expected(text)}


def test_shades_follow_the_scores_of_prose_alone():
    page = article(f"图书馆延长开放时间\n\n2024年5月6日 来源：本报\n\n{NOTICE}", top_k=1)
    assert page.xpath("(//*[@class='legend' or @class='document'])[1]/@class") == ["legend"]
    title, *rest = page.xpath("//*[@title]")
    dateline, prose = rest[: -len(SENTENCES)], rest[-len(SENTENCES) :]
    assert title.get("class") == "heading"
    assert {each.get("class") for each in dateline} <= {"shade0", "heading"}
    by_score = sorted((float(each.get("title")), each.get("class")) for each in prose)
    shades = [shade for _, shade in by_score]
    assert (shades, shades[0], shades[-1]) == (sorted(shades), "shade0", "shade4")


def test_the_list_says_where_each_sentence_stands():
    text = f"开场\n\n{SENTENCES[0]}\n\n结尾\n\n{SENTENCES[1]}"
    second = text.index("结尾")
    blocks = [Block(0, 2, "heading", 1), Block(4, second - 2)]
    blocks += [Block(second, second + 2, "heading", 1), Block(second + 4, len(text))]
    cues = [Cue(0, 65, 70), Cue(second, 3725.5, 3730)]
    page = article(Document(text, blocks, [0, second], cues), top_k=2, order="document")
    places = [each.text_content() for each in page.iter("small")]
    assert places == ["第 1 页 · 01:05 · 开场", "第 2 页 · 1:02:05 · 结尾"]


def test_a_lone_title_is_not_repeated_under_each_sentence():
    text = f"2024年5月6日\n\n通知\n\n{NOTICE}"
    title = text.index("通知")
    blocks = [Block(0, title - 2, "aside"), Block(title, title + 2, "heading", 1)]
    page = article(Document(text, [*blocks, Block(title + 4, len(text))]))
    assert (len(page.findall(".//li")), page.findall(".//small")) == (3, [])


def test_an_empty_cell_keeps_its_tables_language(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(f"部门,正文\n行政,{NOTICE}\n财务,\n", "utf-8")
    _, empty = lxml.html.fromstring(extract("a.csv", "--format", "html").out).iter("article")
    assert empty.find_class("note")[0].text_content() == "没有找到句子。"
    assert not empty.find_class("legend")


def test_a_corpus_is_one_page_in_which_text_stays_text(tmp_path):
    corpus = write_jsonl(tmp_path / "<b>.jsonl", [{"id": MARKUP, "text": MARKUP}] * 2)
    page = lxml.html.fromstring(extract(corpus, "--format", "html", "--all").out)
    assert [title.text for title in page.iter("h2")] == [f"{corpus}:1", f"{corpus}:2"]
    assert not page.xpath("//body//script | //img | //link | //*[@src]")
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {href.removeprefix("#") for href in page.xpath("//@href")} <= set(ids)


@pytest.mark.full
def test_a_folders_report_in_a_browser(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("memos").mkdir()
    files = {"a.pdf": "%PDF-", "b.txt": FAR_TEXT, "c.txt": ENGLISH}
    for name, content in files.items():
        Path("memos", name).write_text(content, "utf-8")
    assert extract("memos", "--query", FAR_QUESTION, "-o", "report.html").status == 3
    url = Path("report.html").resolve().as_uri()

    with chromium() as browser:
        for has_scripts in (False, True):
            with visit(browser, url, java_script_enabled=has_scripts) as page:
                assert "memos" in page.title()
                assert "a.pdf" in page.text_content(".failed")
                assert is_in_sight(page.locator(".failed"))
                link = page.get_by_role("link", name="c.txt")
                assert is_in_sight(link)
                link.click()
                assert is_in_sight(page.locator("article[lang=en] h3", has_text="Question"))
        with visit(browser, url, color_scheme="dark") as page:
            assert "已损坏" in page.text_content(".failed")
            follow_links_both_ways(page, page.locator("article[lang=zh]"))
            page.get_by_role("link", name="目录").click()
            assert is_in_sight(page.locator("h1"))

            page.emulate_media(media="print")
            style = "(element, name) => getComputedStyle(element)[name]"
            assert page.locator("body").evaluate(style, "color") == "rgb(31, 36, 48)"
            assert page.locator(".keys").first.evaluate(style, "position") == "static"
            assert page.locator("article").last.evaluate(style, "breakBefore") == "page"
