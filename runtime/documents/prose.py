"""Collect the paragraphs and tables of a marked-up document as text and blocks."""

from kse_edge.runtime.splitting.blocks import Block, Document, Kind
from kse_edge.runtime.splitting.spans import BLANKS, STOPS, columns, is_terminated

MAX_DEPTH = 1000
MAX_ELEMENTS = 1_500_000
_WIDEST_LABEL = 80
_MOST_CELLS = 100  # a longer row lays out a page


class Prose:
    """Blocks in reading order, joined by blank lines."""

    def __init__(self) -> None:
        self._blocks: list[tuple[str, Kind, int]] = []
        self._row_starts: list[int] = []

    def add(self, text: str, kind: Kind = "paragraph", level: int = 0) -> None:
        """Add a block. A heading loses its final stop, so that the bare text shows it too."""
        text = text.strip(BLANKS)
        if kind == "heading":
            text = text.rstrip(STOPS)
        if text:
            self._blocks.append((text, kind, level))

    def start_row(self) -> None:
        self._row_starts.append(len(self._blocks))

    def end_row(self) -> None:
        """Put a row of labels and figures on one line. Cells with sentences stay paragraphs."""
        start = self._row_starts.pop()
        if 1 < len(self._blocks) - start <= _MOST_CELLS:
            cells = [text for text, *_ in self._blocks[start:]]
            if all(map(_is_label, cells)):
                row = " | ".join(cells).replace("\n", " ")
                self._blocks[start:] = [(f"| {row} |", "row", 0)]

    def document(self) -> Document:
        blocks = []
        start = 0
        for text, kind, level in self._blocks:
            blocks.append(Block(start, start + len(text), kind, level))
            start += len(text) + 2
        return Document("\n\n".join(text for text, *_ in self._blocks), blocks)


def check_markup(elements: int, depth: int) -> None:
    """Refuse a document as soon as its element count or nesting passes a limit."""
    if elements > MAX_ELEMENTS:
        raise ValueError(f"more than {MAX_ELEMENTS:,} elements; split it up, or save it as text")
    if depth > MAX_DEPTH:
        raise ValueError(f"elements are nested more than {MAX_DEPTH} deep; save it as plain text")


def _is_label(cell: str) -> bool:
    return columns(cell[: _WIDEST_LABEL + 1]) <= _WIDEST_LABEL and not is_terminated(cell)
