"""The server's page, as a person uses it."""

import lxml.html
import pytest
from asking import LONG_TEXT
from browsing import (
    FAR_QUESTION,
    FAR_TEXT,
    MARKUP,
    PHONE,
    chromium,
    copy_selection,
    follow_links_both_ways,
    is_in_sight,
    visit,
)
from running import NOTICE, SENTENCES, expected, serving

from kse_edge.runtime.server import limits

# Each of the first characters is one code point, and two UTF-16 units.
AWKWARD = f"𠮷😀😀这家店\u202a今天开业。\n页面里的{MARKUP}只是普通的文字而已。\n\n{NOTICE}"


@pytest.fixture(scope="module")
def site():
    with chromium() as browser, serving() as server:
        yield browser, server.url


def texts(text, **options):
    return [each["text"] for each in expected(text, **options)]


def listed(page):
    return page.locator("li a").all_text_contents()


def watch_posts(page):
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
    return posts


def wait_for_status(page, words):
    page.locator("#status", has_text=words).wait_for()


def pick(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.click("#open")
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})


def drop(page, name, content="", size=0):
    make = """([name, content, size]) => {
        const carried = new DataTransfer();
        carried.items.add(new File([content, new Uint8Array(size)], name));
        return carried;
    }"""
    carried = page.evaluate_handle(make, [name, content, size])
    page.dispatch_event("h1", "drop", {"dataTransfer": carried})


def test_the_controls_follow_without_running_the_model_again(site):
    with visit(*site) as page:
        posts = watch_posts(page)
        page.fill("#text", AWKWARD)
        page.dblclick("#find")
        wait_for_status(page, "3 marked")
        assert listed(page) == texts(AWKWARD)
        assert page.text_content(".document") == AWKWARD
        assert "u202a" not in page.inner_text(".document")
        assert page.title() == "kse-edge"

        for count in (5, 2):
            page.fill("#count", str(count))
            in_order = texts(AWKWARD, top_k=count, order="document")
            assert page.locator("mark").all_text_contents() == in_order
            assert listed(page) == texts(AWKWARD, top_k=count)
        page.fill("#count", "5")
        page.select_option("#order", "document")
        assert listed(page) == texts(AWKWARD, top_k=5, order="document")
        assert (page.text_content(".document"), len(posts)) == (AWKWARD, 1)

        page.select_option("#unit", "clause")
        wait_for_status(page, "5 marked")
        assert listed(page) == texts(AWKWARD, top_k=5, unit="clause", order="document")
        page.select_option("#unit", "sentence")
        assert (listed(page), len(posts)) == (texts(AWKWARD, top_k=5, order="document"), 2)

        page.fill("#query", "几点闭馆<b>")
        wait_for_status(page, "earlier result")
        page.press("#query", "Enter")
        page.locator("h3", has_text="Question: 几点闭馆<b>").wait_for()
        assert listed(page) == texts(AWKWARD, top_k=5, query="几点闭馆<b>", order="document")


def test_files_and_errors_in_chinese(site):
    with visit(*site, locale="zh-CN") as page:
        posts = watch_posts(page)
        assert page.get_attribute("html", "lang") == "zh"
        pick(page, "<img src=x>通知.txt", NOTICE.encode("gb18030"))
        wait_for_status(page, "已标出 3 处")
        assert (page.text_content("h2"), listed(page)) == ("<img src=x>通知.txt", texts(NOTICE))
        assert posts == [f"{site[1]}/v1/extract/file"]

        drop(page, "大.pdf", size=limits.MAX_FILE_BYTES + 1)
        wait_for_status(page, "超过了 32 MB")
        drop(page, "坏.pdf", "%PDF-1.7")
        wait_for_status(page, "文件已损坏")
        assert listed(page) == texts(NOTICE)
        page.click("#language")
        assert "damaged" in page.text_content("#status.failed")
        assert page.text_content("h3") == "Key sentences"
        page.reload()
        assert page.get_attribute("#query", "placeholder").startswith("Ask")
        page.click("#language")

        drop(page, "意见.csv", f"姓名,意见\n甲,{SENTENCES[0]}\n乙,{SENTENCES[1]}\n")
        wait_for_status(page, "表里的列有：姓名 / 意见")
        page.keyboard.insert_text("意见")
        page.keyboard.press("Enter")
        wait_for_status(page, "已标出 2 处")
        assert listed(page) == SENTENCES[:2]

        drop(page, "空表.csv", "姓名,正文\n")
        wait_for_status(page, "没有能读取的数据行")

        page.click("#remove")
        page.evaluate("size => text.value = ' '.repeat(size) + '长'", limits.MAX_BODY_BYTES)
        page.keyboard.press("Control+Enter")
        wait_for_status(page, "万字")
        page.route("**/v1/extract", lambda route: route.abort())
        page.fill("#text", NOTICE)
        page.click("#find")
        wait_for_status(page, "连不上服务器")
        assert listed(page) == SENTENCES[:2]


def test_long_work_shows_progress_and_can_be_cancelled(site):
    with visit(*site) as page:
        page.fill("#text", NOTICE)
        page.click("#find")
        wait_for_status(page, "3 marked")
        posts = watch_posts(page)
        page.fill("#text", LONG_TEXT * 20)
        page.dblclick("#find")
        wait_for_status(page, "%")
        assert 0 < float(page.get_attribute("progress", "value")) < 1
        with page.expect_event("requestfailed"):
            page.click("#cancel")
        assert (page.text_content("#status"), len(posts)) == ("Cancelled.", 1)
        assert page.is_hidden("progress")
        assert listed(page) == texts(NOTICE)


def test_a_result_leaves_the_cursor_in_the_box_that_the_reader_moved_to(site):
    with visit(*site) as page:
        held = []
        page.route("**/v1/extract", held.append)
        page.fill("#text", NOTICE)
        with page.expect_request("**/v1/extract"):
            page.click("#find")
        page.click("#query")
        held[0].continue_()
        wait_for_status(page, "3 marked")
        assert page.get_attribute(":focus", "id") == "query"


def test_a_click_in_the_list_counts_after_typing_a_number_or_selecting_words(site):
    with visit(*site) as page:
        page.fill("#text", NOTICE)
        page.click("#find")
        wait_for_status(page, "3 marked")
        page.fill("#count", "4")
        page.click('li[value="4"] a')
        assert page.get_attribute(".current > mark", "data-rank") == "4"
        page.locator(".document").select_text()
        page.click('li[value="2"] a')
        assert page.get_attribute(".current > mark", "data-rank") == "2"


def test_finding_the_place_and_taking_it_away(site):
    with visit(*site, color_scheme="dark") as page:
        page.fill("#text", FAR_TEXT)
        page.fill("#query", FAR_QUESTION)
        page.click("#find")
        page.wait_for_selector("mark")
        follow_links_both_ways(page, page.locator("article"))
        assert copy_selection(page, page.locator("mark").last) == [
            ["text/plain"],
            "食堂中午十二点开饭。",
        ]

        page.fill("#count", "2")
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.evaluate("window.board = navigator.clipboard")
        for order in ("rank", "document"):
            page.select_option("#order", order)
            page.click("#copy")
            wait_for_status(page, "Copied")
            assert page.evaluate("board.readText()") == "\n".join(listed(page))
            page.evaluate("delete Navigator.prototype.clipboard")  # as over plain HTTP

        with page.expect_download() as download:
            page.click("#download")
        report = lxml.html.fromstring(download.value.path().read_text("utf-8"))
        assert download.value.suggested_filename == "key-sentences.html"
        assert [mark.text for mark in report.iter("mark")] == listed(page)
        assert report.find(".//h3").text_content() == f"问题：{FAR_QUESTION}"


def test_a_phone_and_a_keyboard(site):
    with visit(*site, viewport=PHONE) as page:
        assert is_in_sight(page.locator("#find"))
        page.keyboard.press("Control+Enter")
        assert is_in_sight(page.locator("#status.failed"))

        page.fill("#text", FAR_TEXT)
        page.fill("#query", FAR_QUESTION)
        page.keyboard.press("Enter")
        page.wait_for_selector("mark")
        first = page.locator("li a").first
        assert is_in_sight(first)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        page.keyboard.press("Tab")
        assert page.text_content(":focus") == first.text_content()
        page.keyboard.press("Enter")
        assert is_in_sight(page.locator(':focus > mark[data-rank="1"]'))
        page.evaluate("scrollTo(0, 0)")
        follow_links_both_ways(page, page.locator("article"))
