"""Turn HTML into passages as it is parsed, without building its tree."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import TreeBuilder

from lxml import etree

from kse_edge.runtime.documents import html_roles as roles
from kse_edge.runtime.documents.equations import mathml_text
from kse_edge.runtime.documents.html_inline import Inline
from kse_edge.runtime.documents.html_page import Page, Passage, Region
from kse_edge.runtime.documents.html_roles import Attributes, Purpose
from kse_edge.runtime.documents.html_styles import Look, StyleSheet
from kse_edge.runtime.documents.preformatted import preformatted_prose
from kse_edge.runtime.documents.prose import (
    MAX_ELEMENTS,
    MOST_CELLS,
    Paragraph,
    count_elements,
    joined_row,
)
from kse_edge.runtime.documents.scripts import Run
from kse_edge.runtime.documents.symbols import in_font
from kse_edge.runtime.splitting.blocks import Kind

MAX_DEPTH = 1000
MAX_FORMULA_DEPTH = 100
_CONTAINERS = {"article", "div", "form", "main"}
_NUMBER = re.compile(r"\d+")
_HEADING = re.compile("h[1-6]")
_EMBEDDING = re.compile(rf"<(/?)({roles.EMBEDDED_TAGS})(?=[\s>])".encode(), re.IGNORECASE)


def read_markup(sources: Iterable[str]) -> Page:
    """One page from all the sources, each of which is parsed apart."""
    encoded = [source.encode("utf-8", "replace") for source in sources]
    if sum(map(count_elements, encoded)) > MAX_ELEMENTS:
        raise ValueError(f"more than {MAX_ELEMENTS:,} elements; split it up, or save it as text")
    reader = _Reader()
    for data in map(_without_unclosed_tags, encoded):
        parser = etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True)
        for start in range(0, len(data) + 1, 2**16):
            parser.feed(data[start : start + 2**16] or b" ")  # an unfed parser cannot be closed
        parser.close()
    return reader.page


def _without_unclosed_tags(source: bytes) -> bytes:
    """An unclosed <title> or <button> would swallow all that follows, so it becomes a <span>."""
    last_ends = {tag[2].lower(): tag.start() for tag in _EMBEDDING.finditer(source) if tag[1]}
    return _EMBEDDING.sub(
        lambda tag: tag[0] if tag.start() <= last_ends.get(tag[2].lower(), -1) else b"<span", source
    )


class _Block(NamedTuple):
    """What a block element passes on to those inside it."""

    nest: int = 0
    kind: Kind = "paragraph"
    level: int = 0
    lists: int = 0
    region: Region | None = None
    cell: int = 0
    in_main: bool = False
    in_article: bool = False
    quoted: bool = False
    preformatted: bool = False


class _Context(NamedTuple):
    """What any element passes on. `first_run` is where its own text starts."""

    block: _Block = _Block()
    silent: bool = False
    hidden: bool = False
    look: Look = Look()
    link: str | None = None
    first_run: int = 0


@dataclass
class _Row:
    start: int
    cell_starts: list[int] = field(default_factory=list)


class _Reader:
    """An lxml parser target."""

    def __init__(self) -> None:
        self.page = Page()
        self._contexts = [_Context()]
        self._inline = Inline()
        self._rows: list[_Row] = []
        self._nests: dict[tuple[int, str], int] = {}
        self._styles = StyleSheet()
        self._source: list[str] | None = None  # of a style sheet or a TeX formula
        self._formula = TreeBuilder()
        self._formula_depth = 0

    def start(self, tag: str, attributes: Attributes) -> None:
        self._measure(attributes)
        outer = context = self._contexts[-1]
        attributes = attributes or {}  # lxml's empty mapping is slow to search
        tag = tag.rpartition(":")[2] if ":m" in tag or self._formula_depth else tag
        if self._formula_depth or (tag == "math" and not outer.silent):
            self._formula_depth += 1
            self._formula.start(tag, dict(attributes))
        elif outer.silent:
            pass
        elif roles.is_silent(tag, attributes) or (tag == "code" and outer.block.preformatted):
            is_source = tag == "style" or attributes.get("type", "").startswith("math/tex")
            self._source = [] if is_source else None
            context = outer._replace(silent=True)
        elif roles.BLOCK_TAG.fullmatch(tag):
            self._end_paragraph()
            block = self._start_block(tag, attributes, outer.block)
            context = outer._replace(block=block, look=outer.look._replace(script=""))
        else:
            context = self._start_inline(tag, attributes, outer)
        self._contexts.append(context)

    def end(self, tag: str) -> None:
        context, outer = self._contexts[-1], self._contexts[-2]
        if self._formula_depth:
            self._end_formula_element(tag.rpartition(":")[2])
        elif context.silent:
            source, self._source = "".join(self._source or ()).strip(), None
            if tag == "style":
                self._styles.add(source)
            elif source:
                self._inline.add_formula(f"${source}$")
        elif context.block is not outer.block:
            self._end_paragraph()
            if tag == "tr":
                self._end_row(self._rows.pop(), context.block)
        elif tag == "a" and "#" in (context.link or ""):
            self._inline.drop_note_mark(context.first_run)
        elif outer.look.script and tag in ("sup", "sub"):
            self._inline.nest_script(context.first_run, context.look.script, outer.look.script)
        self._contexts.pop()

    def data(self, text: str) -> None:
        context = self._contexts[-1]
        if self._formula_depth:
            self._formula.data(text)
        elif self._source is not None:
            self._source.append(text)
        elif not (context.silent or context.hidden or context.look.is_struck):
            script, is_nudged, _, font = context.look
            run = Run(in_font(text, font), script, is_nudged=is_nudged)
            self._inline.add(run, context.link is not None)

    def close(self) -> None:
        self._end_paragraph()

    def _measure(self, attributes: Attributes) -> None:
        self.page.elements += 1
        self.page.depth = max(self.page.depth, len(self._contexts))
        self.page.most_attributes = max(self.page.most_attributes, len(attributes))
        if len(self._contexts) > MAX_DEPTH or self._formula_depth > MAX_FORMULA_DEPTH:
            limit = MAX_FORMULA_DEPTH if self._formula_depth else MAX_DEPTH
            raise ValueError(f"elements are nested more than {limit} deep; save it as plain text")

    def _start_inline(self, tag: str, attributes: Attributes, outer: _Context) -> _Context:
        if tag == "br":
            self._inline.add_break()
        elif tag == "img" and (tex := roles.tex_of_image(attributes)):
            self._inline.add_formula(f"${tex.strip('$ ')}$")
        return _Context(
            outer.block,
            hidden=outer.hidden or (tag != "html" and roles.is_hidden(attributes)),
            look=self._styles.look(tag, attributes, outer.look),
            link=attributes.get("href") if tag == "a" else outer.link,
            first_run=len(self._inline.runs),
        )

    def _start_block(self, tag: str, attributes: Attributes, outer: _Block) -> _Block:
        kind, level, lists = outer.kind, outer.level, outer.lists + (tag in ("ol", "ul"))
        if _HEADING.fullmatch(tag):
            kind, level = "heading", int(tag[1])
        elif tag == "li":
            kind, level = "item", max(lists, 1)
        elif tag == "tr":
            self._rows.append(_Row(len(self.page.passages)))
        elif tag in ("td", "th") and self._rows:
            self._rows[-1].cell_starts.append(len(self.page.passages))
            kind, level = "paragraph", 0
        is_banner = tag == "header" and not outer.in_article
        purpose = Purpose("chrome", False) if is_banner else roles.purpose_of(tag, attributes)
        region = outer.region
        if purpose:
            self.page.regions.append(region := Region(purpose, region))
        in_main = outer.in_main or "main" in (tag, attributes.get("role"))
        return _Block(
            self._nest(tag, attributes, outer.nest),
            kind,
            level,
            lists,
            region,
            cell=self.page.elements if tag in ("td", "th") else outer.cell,
            in_main=in_main,
            in_article=outer.in_article or in_main or tag in ("article", "section"),
            quoted=outer.quoted or tag == "blockquote",
            preformatted=outer.preformatted or tag == "pre",
        )

    def _nest(self, tag: str, attributes: Attributes, outer: int) -> int:
        if tag not in _CONTAINERS:
            return outer
        name = _NUMBER.sub("", attributes.get("class") or attributes.get("id", ""))
        nest = self._nests.setdefault((outer, name), len(self._nests) + 1)
        if name:
            self._nests[nest, name] = nest  # a section within a section is more of the same
        return nest

    def _end_row(self, row: _Row, block: _Block) -> None:
        passages = self.page.passages
        if len(passages) - row.start > MOST_CELLS:
            return
        ends = [*row.cell_starts[1:], len(passages)]
        cells = [passages[start:end] for start, end in zip(row.cell_starts, ends, strict=False)]
        if joined := joined_row([[passage.paragraph for passage in cell] for cell in cells]):
            is_link = all(passage.is_link for cell in cells for passage in cell)
            del passages[row.cell_starts[0] :]
            self._add(joined, block, is_link)

    def _end_formula_element(self, tag: str) -> None:
        self._formula_depth -= 1
        element = self._formula.end(tag)
        if not self._formula_depth:
            self._inline.add_formula(mathml_text(element))
            self._formula = TreeBuilder()

    def _end_paragraph(self) -> None:
        if not self._inline.runs:
            return
        inline, self._inline = self._inline, Inline()
        block = self._contexts[-1].block
        if block.preformatted:
            for paragraph in preformatted_prose(inline.preformatted_text()):
                self._add(paragraph, block)
        elif text := inline.text():
            is_formula = block.kind == "paragraph" and inline.is_formula(text)
            kind = "aside" if is_formula else block.kind
            self._add(Paragraph(text, kind, block.level), block, inline.is_link(text))

    def _add(self, paragraph: Paragraph, block: _Block, is_link: bool = False) -> None:
        passage = Passage(
            paragraph, block.region, block.nest, is_link, block.quoted, block.in_main, block.cell
        )
        self.page.passages.append(passage)
