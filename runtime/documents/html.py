"""Read the prose of an HTML page as it is parsed, without building its tree."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lxml import etree

from kse_edge.runtime.documents.prose import Prose, check_markup
from kse_edge.runtime.splitting import Document, unwrap
from kse_edge.runtime.splitting.spans import BLANKS, is_terminated

_HEADING = re.compile("h[1-6]")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption"
    "|figure|footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|p|pre|section|summary|table|t[dhr]"
)
_NOT_PROSE = re.compile(
    "annotation|aside|audio|button|canvas|dialog|footer|iframe|menu|nav|noscript|pre|r[pt]|script"
    "|select|style|svg|template|textarea|title|video"
)
_FURNITURE_ROLE = re.compile("banner|complementary|contentinfo|dialog|menu(bar)?|navigation|search")
# Whole class names only: "has-sidebar" is often on the element that holds everything.
_FURNITURE_NAME = re.compile(
    "((site|page|main|top|global)[-_]?)?(nav(bar|igation)?|menu|sidebar|footer|breadcrumbs?)"
    "|cookies?([-_]?(banner|notice|consent|bar))?|ads?|advert(isement)?|share|related|comments"
    "|copyright|toc|headerlink|mw-editsection|sr-only|visually-hidden",
    re.IGNORECASE,
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SPACES = re.compile(r"[ \t]{2,}|\t")


class _Context(NamedTuple):
    """What an element inherits from those around it."""

    skipped: bool = False
    banner: bool = False  # in the page's own header, where only a heading counts
    main: bool = False
    article: bool = False
    heading: bool = False
    link: bool = False


def html_prose(pieces: Iterable[str]) -> Document:
    """The paragraphs and headings of a page: those in <main>, if it has any."""
    parser = etree.HTMLParser(target=_PageReader(), encoding="utf-8", huge_tree=True)
    parser.feed(b" ")  # lxml refuses to close a parser that was given nothing
    for piece in pieces:
        parser.feed(piece.encode("utf-8", "replace"))
    prose: Document = parser.close()
    return prose


class _PageReader:
    """An lxml parser target."""

    def __init__(self) -> None:
        self._elements = 0
        self._contexts = [_Context()]
        self._main, self._rest = Prose(), Prose()
        self._lines: list[list[str]] = [[]]  # of the current paragraph, between <br> tags
        self._linked = 0  # how many of its characters are in links

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        check_markup(self._elements, len(self._contexts))
        outer = self._contexts[-1]
        if outer.skipped:
            self._contexts.append(outer)
            return
        if _BLOCK.fullmatch(tag):
            self._end_paragraph()
        elif tag == "br":
            self._lines.append([])
        main = outer.main or tag == "main" or attributes.get("role") == "main"
        context = _Context(
            skipped=_is_furniture(tag, attributes),
            banner=outer.banner or (tag == "header" and not outer.article),
            main=main,
            article=outer.article or main or tag in ("article", "section"),
            heading=outer.heading or bool(_HEADING.fullmatch(tag)),
            link=outer.link or (tag == "a" and "href" in attributes),
        )
        self._contexts.append(context)
        if tag == "tr" and not context.skipped:
            self._prose().start_row()

    def end(self, tag: str) -> None:
        if not self._contexts[-1].skipped and _BLOCK.fullmatch(tag):
            self._end_paragraph()
            if tag == "tr":
                self._prose().end_row()
        self._contexts.pop()

    def data(self, text: str) -> None:
        context = self._contexts[-1]
        if not context.skipped:
            self._lines[-1].append(text)
            if context.link:
                self._linked += _count_letters(text)

    def close(self) -> Document:
        self._end_paragraph()
        main = self._main.document()
        return main if main.text else self._rest.document()

    def _prose(self) -> Prose:
        return self._main if self._contexts[-1].main else self._rest

    def _end_paragraph(self) -> None:
        if self._lines == [[]]:
            return
        lines = (_SPACES.sub(" ", unwrap("".join(line))).strip(BLANKS) for line in self._lines)
        paragraph = "\n".join(lines).strip()
        context = self._contexts[-1]
        if context.heading or not (context.banner or _is_menu(paragraph, self._linked)):
            self._prose().add(paragraph, "heading" if context.heading else "paragraph")
        self._lines, self._linked = [[]], 0


def _is_furniture(tag: str, attributes: Mapping[str, str]) -> bool:
    if _NOT_PROSE.fullmatch(tag):
        return True
    if not attributes or tag in ("html", "body", "main", "article"):
        return False
    names = attributes.get("class", "").split()
    if tag in ("div", "ul", "table"):  # the id of a section or heading is just its title
        names.append(attributes.get("id", ""))
    return bool(
        "hidden" in attributes
        or _HIDDEN_STYLE.search(attributes.get("style", ""))
        or _FURNITURE_ROLE.fullmatch(attributes.get("role", ""))
        or any(map(_FURNITURE_NAME.fullmatch, names))
    )


def _is_menu(paragraph: str, linked: int) -> bool:
    """Whether a paragraph is links and little else."""
    return linked > 0 and linked > 0.8 * _count_letters(paragraph) and not is_terminated(paragraph)


def _count_letters(text: str) -> int:
    return sum(map(str.isalnum, text))
