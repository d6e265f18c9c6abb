"""The HTML report: its markup, and what a reader does with it in a browser."""

import lxml.html
import pytest
from browsing import (
    MARKUP,
)
from running import NOTICE, SENTENCES, expected, extract, library

from kse_edge.runtime.options import Options
from kse_edge.runtime.output.page import marked_article
from kse_edge.runtime.output.wording import language_of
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


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (NOTICE, "zh"),
        ("用 docker compose up 启动服务", "zh"),
        (f"{ENGLISH} (轮渡)", "en"),
        ("", "en"),
    ],
)
def test_the_language_is_the_documents(text, language):
    assert language_of(text) == language
