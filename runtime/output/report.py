"""The HTML report: one self-contained page, written a document at a time.

    report_opening(name, first_entry)                 once, whether that entry failed or not
    report_article(number, entry, ranking, options)   for each document that was ranked
    report_failure(entry, reason)                     for each one that was not
    REPORT_CLOSING

Join the pieces with nothing between. `name` is the title: the file or folder, as the user named
it. `number` must differ between articles, as the count of documents done so far does. With no
entries at all, open with `Entry("")`.

No piece depends on an earlier one, so a resumed run has nothing to recall. Each document brings
its own line of the contents, and the style sheet gathers those lines at the top.
"""

import base64
import hashlib
from pathlib import Path

from kse_edge.runtime.options import Options
from kse_edge.runtime.output.markup import html_plain, html_text, label
from kse_edge.runtime.output.page import article_anchor, marked_article
from kse_edge.runtime.output.wording import Language, Words, explain, language_of
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.records.entry import Entry

STYLE_FILE = Path(__file__).with_name("page.css")
SCRIPT_FILE = Path(__file__).with_name("page.js")
REPORT_CLOSING = "</main>\n</body>\n</html>\n"

_TITLE = Words("Key sentences", "关键句")
_CONTENTS = Words("Contents", "目录")


def report_opening(name: str, first: Entry) -> str:
    language = _language(first)
    title = " · ".join(filter(None, [name, getattr(_TITLE, language)]))
    script = SCRIPT_FILE.read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    contents = label(_CONTENTS, language)
    return f"""<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{html_plain(title)}</title>
<style>
{STYLE_FILE.read_text("utf-8")}</style>
<script>{script}</script>
</head>
<body>
<main class="report">
<header id="contents">
<h1>{label(_TITLE, language)}</h1>
<p class="contents">{html_text(name)}</p>
<a class="contents" href="#contents">↑ {contents}</a>
</header>
<div class="contents" role="heading" aria-level="2">{contents}</div>
"""


def report_article(number: int, entry: Entry, ranking: Ranking, options: Options) -> str:
    # The tabindex puts the contents first for the keyboard, as they are for the eye.
    link = f'<a href="#{article_anchor(number)}" tabindex="1">{html_text(entry.place)}</a>'
    article = marked_article(ranking, options, entry.place, entry.fields, number)
    return f'<p class="entry contents">{link}</p>\n{article}'


def report_failure(entry: Entry, reason: str) -> str:
    cause = label(explain(reason), _language(entry))
    return f'<p class="entry failed"><b>{html_text(entry.place)}</b> {cause}</p>\n'


def _language(entry: Entry) -> Language:
    return language_of(entry.document.text or Path(entry.source).stem)
