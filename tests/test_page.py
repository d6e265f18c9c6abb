"""The HTML output, and the server's page in a real browser."""

import shutil

import lxml.html
import pytest
from running import NOTICE, expected, extract, serving, write_jsonl

from kse_edge.runtime.server.limits import MAX_BODY_BYTES

MARKUP = '<img src=x onerror="document.title=1"></div><script>document.title=1</script>&amp;'
# Each of the first characters is one code point, and two UTF-16 units.
AWKWARD = f"𠮷😀😀这家店今天开业。\n页面里的{MARKUP}只是普通的文字而已。\n\n{NOTICE}"


def test_html_marks_the_key_sentences():
    page = lxml.html.fromstring(extract("--format", "html", stdin=AWKWARD.encode()).out)
    [document] = page.find_class("document")
    assert document.text_content() == AWKWARD
    marks = {int(mark.get("data-rank")): mark.text for mark in document.iter("mark")}
    assert marks == {each["rank"]: each["text"] for each in expected(AWKWARD)}


def test_html_of_a_corpus_is_one_page_in_which_text_stays_text(tmp_path):
    corpus = write_jsonl(tmp_path / "<b>.jsonl", [{"id": MARKUP, "text": AWKWARD}] * 2)
    page = lxml.html.fromstring(extract(corpus, "--format", "html", "--all").out)
    assert [title.text for title in page.iter("h2")] == [f"{corpus}:1", f"{corpus}:2"]
    assert not page.xpath("//body//script | //img | //link | //*[@src]")


@pytest.fixture(scope="module")
def browser_page():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with serving() as server, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
        )
        yield browser.new_page(base_url=server.url), server.url
        browser.close()


def test_the_page_marks_pasted_text(browser_page):
    page, url = browser_page
    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto("/")
    page.fill("textarea", AWKWARD)
    page.fill("input", "2")
    page.click("button")
    page.wait_for_selector("mark")

    chosen = expected(AWKWARD, top_k=2, order="document")
    assert page.locator("mark").all_text_contents() == [each["text"] for each in chosen]
    assert page.text_content(".document") == AWKWARD
    assert page.title() == "kse-edge"
    assert all(each.startswith(url) for each in requested)
    assert not complaints


def test_the_page_shows_a_refusal(browser_page):
    page, _ = browser_page
    page.goto("/")
    page.fill("textarea", NOTICE)
    page.evaluate("size => document.forms[0].text.value += 'x'.repeat(size)", MAX_BODY_BYTES)
    page.keyboard.press("Control+Enter")
    assert "larger than" in page.text_content("#status.failed")
