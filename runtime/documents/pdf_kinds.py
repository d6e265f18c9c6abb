"""Tell a PDF's headings, bylines, notes and captions from its prose.

Context is chosen only when prose runs out, so whatever is in doubt stays prose.
"""

from itertools import groupby, takewhile

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.pdf_layout import SMALL, Body, Passage, overlap, same_size
from kse_edge.runtime.documents.pdf_line_ends import BULLET
from kse_edge.runtime.splitting.spans import LIST_MARKER

_CAPTION = re.compile(
    r"(?:Fig(?:ure|\.)?|FIG(?:URE|\.)?|Table|TABLE|Exhibit|Chart|Listing|Algorithm|[附续續]?[图圖表]表?)"
    r" ?(?:[A-Z]?\d{1,3}(?:[.\-–]\d{1,3})?+|[IVX]{1,5})(?![\da-z])"
    r"(?:(?P<stop> ?[:：.|—])|$| ?[^a-z ,)])"
)
_SECTION_NUMBER = re.compile(
    r"(?P<dotted>(?:\d{1,2}|[A-Z]|[IVX]{1,4})(?:\.\w{1,2}){0,3})\.? (?=[A-Z\u4e00-\u9fff])"
    r"|第.{1,7}[章节節]|[一二三四五六七八九十]{1,3}、|(?P<inner>[(（][一二三四五六七八九十]{1,3}[)）])"
)
_NOTE_MARK = re.compile(
    r"\d{1,3}[ .A-Z]|[*∗†‡①-⑳]|\[\d{1,3}\]|注 ?\d?[：:]|Notes?:|(?:资料|数据)?来源[：:]|Sources?:"
)
_REFERENCES = re.compile(
    r"[\dIVX. ]*(?:references|bibliography|works cited|[参參]考文[献獻])[:：]?", re.I
)
_YEAR = re.compile(r"\b(?:19|20)\d\d")
_IMPRINT = re.compile(
    r"(?:(?i:Key ?words|Index Terms)|关键[词字]|中图分类号|收稿日期|基金项目|作者简介"
    r"|AGENCY|ACTION|(?:编制|填报|金额)?单位(?![^。]*。)|币种) ?[:：–—]"
)
_TICK_BOXES = re.compile(r"(?:[□☐√✓☑☒] ?\w{1,6} ?){2,}")
_SIGN_OF_A_CLAUSE = re.compile(r"，|[为是将于至]\d")
_FORMULA_SIGN = re.compile("[=∑∏∫≤≥≈∈]")
_LONG_WORD = re.compile(r"[A-Za-z]{4,}|[\u4e00-\u9fff]{2}")
_HEADING_COLUMNS, _TITLE_COLUMNS, _NOTICE_COLUMNS = 100, 240, 400
_LARGE = 1.1  # times the body's size
_FRONT_PAGES = 3
_DEEPEST_LEVEL = 6


def mark_kinds(passages: list[Passage], body: Body) -> None:
    for passage in passages:
        if passage.kind == "paragraph":
            _mark_alone(passage, body)
    _unmark_lists(passages)
    for _, page in groupby(passages, lambda passage: passage.first.page):
        _mark_footnotes(list(page), body)
    _mark_references(passages)


def mark_outline(passages: list[Passage], body: Body) -> None:
    """Mark the front matter and set the headings' levels, once paragraphs are whole."""
    _mark_masthead([passage for passage in passages if not passage.first.page], body)
    _mark_front_matter(passages)
    _set_levels([passage for passage in passages if passage.kind == "heading"])


def _mark_alone(passage: Passage, body: Body) -> None:
    """What a passage's own style and words show."""
    line = passage.first
    small = line.size < SMALL * body.size
    is_tiny = line.size < min(7, 0.75 * body.size)
    caption = _CAPTION.match(line.text)
    if caption and (caption["stop"] or small or not passage.is_terminated):
        passage.kind = "caption"
    elif is_tiny or _is_boilerplate(passage) or _is_code_or_formula(passage, body):
        passage.kind = "aside"
    elif BULLET.match(line.text):
        passage.kind, passage.level = "item", 1
    elif _is_heading(passage, body):
        passage.kind = "heading"


def _is_boilerplate(passage: Passage) -> bool:
    text = passage.first.text
    return len(passage.lines) < 4 and bool(_IMPRINT.match(text) or _TICK_BOXES.fullmatch(text))


def _is_code_or_formula(passage: Passage, body: Body) -> bool:
    if body.face != "code" and all(line.face == "code" for line in passage.lines):
        return True
    text = passage.first.text
    is_alone = len(passage.lines) == 1 and _FORMULA_SIGN.search(text)
    return bool(is_alone) and 3 * sum(map(len, _LONG_WORD.findall(text))) < len(text)


def _is_heading(passage: Passage, body: Body) -> bool:
    line, ending = passage.first, passage.last.text[-1]
    if len(passage.lines) > 4 or ending in "，,；;" or not any(map(str.isalpha, line.text)):
        return False
    if passage.is_terminated and ending not in "?？":
        return False
    if line.size > _LARGE * body.size:
        return passage.columns <= _TITLE_COLUMNS
    if passage.columns > _HEADING_COLUMNS or "，" in line.text:
        return False
    if body.face != "bold" and all(each.face == "bold" for each in passage.lines):
        return line.size > 0.8 * body.size
    number = _SECTION_NUMBER.match(line.text)
    is_outline = number and not (number["dotted"] or "").isdigit()
    return bool(is_outline) and len(passage.lines) == 1 and ending not in "：:?？"


def _unmark_lists(passages: list[Passage]) -> None:
    """Headings stand over something else. A series in one style is a list, as on a slide."""

    def style(passage: Passage) -> object:
        line = passage.first
        is_plain = passage.kind == "heading" and line.face != "bold"
        return is_plain and (line.page, line.size, round(line.left))

    for is_heading, group in groupby(passages, style):
        series = list(group)
        for passage in series if is_heading and len(series) > 2 else ():
            passage.kind = "paragraph"


def _mark_footnotes(page: list[Passage], body: Body) -> None:
    """Small print from a note's mark on, with no larger prose under it."""
    # Only the lowest prose can stand under a note, which keeps a crowded page linear.
    prose = [each for each in page if each.first.size >= SMALL * body.size and each.columns > 40]
    lowest = sorted(prose, key=lambda each: -each.last.baseline)[:20]
    note = None
    for passage in page:
        line = passage.first
        if line.size >= SMALL * body.size or passage.kind != "paragraph":
            note = None
            continue
        under = (each.first for each in lowest if each.first.baseline > line.baseline)
        at_foot = bool(prose) and not any(overlap(line, other) for other in under)
        follows = note and same_size(note, line) and line.baseline > note.baseline
        if line.opens_note or (at_foot and (follows or _NOTE_MARK.match(line.text))):
            passage.kind, note = "aside", line


def _mark_masthead(first_page: list[Passage], body: Body) -> None:
    """A short notice in small print above the first heading is the publisher's."""
    top = min((each.first.baseline for each in first_page if each.kind == "heading"), default=0)
    for passage in takewhile(lambda each: each.kind != "heading", first_page):
        is_notice = passage.first.size < SMALL * body.size and passage.columns < _NOTICE_COLUMNS
        if passage.kind == "paragraph" and is_notice and passage.last.baseline < top:
            passage.kind = "aside"


def _mark_front_matter(passages: list[Passage]) -> None:
    """Between the top of a titled document and its first paragraph stand authors and imprints."""
    opening = next((i for i, passage in enumerate(passages) if _is_paragraph(passage)), 0)
    front = passages[:opening]
    headings = [passage for passage in front if passage.kind == "heading"]
    if not headings or passages[opening].first.page >= _FRONT_PAGES:
        return
    # On slides, lines without a stop are the content.
    prose = [each for each in passages if each.kind in ("paragraph", "item")]
    if 3 * sum(each.columns for each in prose if _is_paragraph(each)) < sum(
        each.columns for each in prose
    ):
        return
    title_size = max(passage.first.size for passage in headings)
    for passage in front:
        text = passage.first.text
        if passage.kind == "heading":
            is_section = passage is front[-1] or _SECTION_NUMBER.match(text)
            if passage.first.size < title_size and not is_section:
                passage.kind = "aside"
        elif passage.kind == "paragraph" and not passage.is_terminated:
            is_clause = any(_SIGN_OF_A_CLAUSE.search(line.text) for line in passage.lines)
            says_something = is_clause or LIST_MARKER.match(text) or len(passage.lines) > 6
            passage.kind = "paragraph" if says_something else "aside"


def _is_paragraph(passage: Passage) -> bool:
    has_stop = passage.is_terminated or passage.has_inner_stop
    return passage.kind in ("paragraph", "item") and has_stop and passage.columns > 40


def _mark_references(passages: list[Passage]) -> None:
    sections: list[list[Passage]] = []
    inside = False
    for passage in passages:
        if len(passage.lines) == 1 and _REFERENCES.fullmatch(passage.first.text):
            passage.kind, inside = "heading", True
            sections.append([])
        elif passage.kind == "heading":
            inside = False
        elif inside and passage.kind in ("paragraph", "item"):
            sections[-1].append(passage)
    for section in sections:
        # The list ends with its last dated entry, and a section of prose may have the same name.
        dated = [any(_YEAR.search(line.text) for line in each.lines) for each in section]
        while dated and not dated[-1]:
            dated.pop()
        for passage in section[: len(dated)] if 3 * sum(dated) > len(dated) else ():
            passage.kind = "aside"


def _set_levels(headings: list[Passage]) -> None:
    """A larger heading stands higher; among those of one size, a shorter number does."""

    def rank(heading: Passage) -> tuple[int, int]:
        number = _SECTION_NUMBER.match(heading.first.text)
        depth = (number["dotted"] or "").count(".") + bool(number["inner"]) if number else 0
        return -round(heading.first.size), depth

    levels = {each: level for level, each in enumerate(sorted(set(map(rank, headings))), 1)}
    for heading in headings:
        heading.level = min(levels[rank(heading)], _DEEPEST_LEVEL)
