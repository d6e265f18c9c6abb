"""A real browser for the page and the report. It can reach nothing but the loopback address."""

import shutil
from contextlib import contextmanager

import pytest

MARKUP = '<img src=x onerror="document.title=1"></div><script>document.title=1</script>&amp;'
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 640}
# With the question, any model marks a sentence that lies several screens down.
FAR_TEXT = "".join(f"第{n}号泵站运行正常。\n\n" for n in range(150)) + "食堂中午十二点开饭。"
FAR_QUESTION = "食堂几点开饭"


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=program,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
        )
        yield browser
        browser.close()


@contextmanager
def visit(browser, url, viewport=DESKTOP, **options):
    """A page that must log no error, and load nothing from elsewhere."""
    with browser.new_context(viewport=viewport, **options) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "net::ERR" in said.text or faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        yield page
        assert not faults


def is_in_sight(locator):
    """Whether its first line is on the screen, with nothing over it."""
    return locator.evaluate(
        """element => {
            const { left, top, width, height } = element.getClientRects()[0];
            const found = document.elementFromPoint(left + width / 2, top + height / 2);
            return element.contains(found);
        }"""
    )


def follow_links_both_ways(page, article):
    """Go to the last marked sentence of a long article, and back to the list."""
    mark = article.locator("mark").last
    item = article.locator(f'li[value="{mark.get_attribute("data-rank")}"] a')
    assert not is_in_sight(mark)
    item.click()
    assert is_in_sight(mark)
    assert is_in_sight(item)
    depth = page.evaluate("scrollY")
    mark.click()
    assert item.evaluate("link => link === document.activeElement")
    assert page.evaluate("scrollY") == depth > 3000


def copy_selection(page, locator):
    """The clipboard's types and text, after Ctrl+C on an element's text."""
    page.context.grant_permissions(["clipboard-read"])
    locator.evaluate("element => getSelection().selectAllChildren(element)")
    page.keyboard.press("Control+c")
    return page.evaluate(
        """async () => [
            (await navigator.clipboard.read())[0].types, await navigator.clipboard.readText()
        ]"""
    )
