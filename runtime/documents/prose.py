"""Collect the paragraphs and tables of a marked-up document as plain text."""

from kse_edge.runtime.splitting.spans import BLANKS, STOPS, columns, is_terminated

MAX_DEPTH = 1000
MAX_ELEMENTS = 1_500_000
_WIDEST_LABEL = 80
_MOST_CELLS = 100  # a longer row lays out a page


class Prose:
    """Paragraphs in reading order, joined by blank lines."""

    def __init__(self) -> None:
        self._paragraphs: list[str] = []
        self._row_starts: list[int] = []

    def add(self, paragraph: str, heading: bool = False) -> None:
        """Add a paragraph. A heading loses its final stop, so that it is split as a heading."""
        paragraph = paragraph.strip(BLANKS)
        if heading:
            paragraph = paragraph.rstrip(STOPS)
        if paragraph:
            self._paragraphs.append(paragraph)

    def start_row(self) -> None:
        self._row_starts.append(len(self._paragraphs))

    def end_row(self) -> None:
        """Put a row of labels and figures on one line. Cells with sentences stay paragraphs."""
        start = self._row_starts.pop()
        cells = range(start, len(self._paragraphs))
        if 1 < len(cells) <= _MOST_CELLS and all(
            _is_label(self._paragraphs[cell]) for cell in cells
        ):
            row = " | ".join(self._paragraphs[start:]).replace("\n", " ")
            self._paragraphs[start:] = [f"| {row} |"]

    def text(self) -> str:
        return "\n\n".join(self._paragraphs)


def check_markup(elements: int, depth: int) -> None:
    """Refuse a document as soon as its element count or nesting passes a limit."""
    if elements > MAX_ELEMENTS:
        raise ValueError(f"more than {MAX_ELEMENTS:,} elements; split it up, or save it as text")
    if depth > MAX_DEPTH:
        raise ValueError(f"elements are nested more than {MAX_DEPTH} deep; save it as plain text")


def _is_label(cell: str) -> bool:
    return columns(cell[: _WIDEST_LABEL + 1]) <= _WIDEST_LABEL and not is_terminated(cell)
