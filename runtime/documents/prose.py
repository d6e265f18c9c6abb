"""Collect the paragraphs and tables of a marked-up document as text and blocks."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kse_edge.runtime.splitting import unwrap
from kse_edge.runtime.splitting.blocks import MAX_TEXT_CHARS, Block, Document, Kind
from kse_edge.runtime.splitting.spans import BLANKS, STOPS, columns, is_terminated

MAX_ELEMENTS = 1_500_000
_WIDEST_LABEL = 80
MOST_CELLS = 100  # a longer row lays out a page
_NUMBERED_LABEL = re.compile(r"\d{1,2}[、.．] ?\w{2,8}[：:]")  # its value is on the next line
_BULLET = re.compile(r"[-–•·●○■□◆◇▪▶►➢]|\(?[a-z]\)")


class Paragraph(NamedTuple):
    """A block that has no offsets yet."""

    text: str
    kind: Kind = "paragraph"
    level: int = 0


class Prose:
    """Blocks in reading order, joined by blank lines."""

    def __init__(self, paragraphs: Iterable[Paragraph] = ()) -> None:
        self._texts: list[str] = []
        self._blocks: list[Block] = []
        self.next_offset = 0
        self.extend(paragraphs)

    def add(self, text: str, kind: Kind = "paragraph", level: int = 0) -> None:
        """Add a block. A heading loses its final stop, so that the bare text shows it too."""
        text = text.strip(BLANKS)
        if kind == "heading" and text:
            if columns(text) > _WIDEST_LABEL and text[-1] in "。.":  # prose in a heading's style
                kind, level = "paragraph", 0
            else:
                text = unwrap(text).rstrip(STOPS)
        if kind == "paragraph" and _NUMBERED_LABEL.fullmatch(text):
            kind = "aside"
        if self.next_offset + len(text) > MAX_TEXT_CHARS:
            raise ValueError(f"more than {MAX_TEXT_CHARS:,} characters of text; split it up")
        if text:
            self._texts.append(text)
            self._blocks.append(Block(self.next_offset, self.next_offset + len(text), kind, level))
            self.next_offset += len(text) + 2

    def extend(self, paragraphs: Iterable[Paragraph]) -> None:
        for paragraph in paragraphs:
            self.add(*paragraph)

    def document(self) -> Document:
        return Document("\n\n".join(self._texts), self._blocks)


def count_elements(markup: bytes) -> int:
    """Near enough to refuse a bomb before any of it is parsed."""
    return markup.count(b"<") - markup.count(b"</")


def joined_row(cells: Sequence[Sequence[Paragraph]]) -> Paragraph | None:
    """A row of labels and figures, on one line. Cells with sentences are left as paragraphs."""
    cells = [cell for cell in cells if cell]
    if len(cells) < 2 or sum(map(len, cells)) > MOST_CELLS:
        return None
    if (
        len(cells) == 2
        and len(cells[0]) == len(cells[1]) == 1
        and _BULLET.fullmatch(cells[0][0].text)
    ):
        return Paragraph(cells[1][0].text, "item", 1)
    if not all(_is_label(paragraph) for cell in cells for paragraph in cell):
        return None
    texts = (unwrap("\n".join(paragraph.text for paragraph in cell)) for cell in cells)
    return Paragraph(f"| {' | '.join(texts)} |", "row")


def row_paragraphs(cells: Sequence[Sequence[Paragraph]]) -> list[Paragraph]:
    row = joined_row(cells)
    return [row] if row else [paragraph for cell in cells for paragraph in cell]


def _is_label(paragraph: Paragraph) -> bool:
    text, kind, _ = paragraph
    fits = columns(text[: _WIDEST_LABEL + 1]) <= _WIDEST_LABEL
    return fits and kind not in ("heading", "item") and not is_terminated(text)
