"""Put labels and figures that stand side by side on one line, as a table's row."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from kse_edge.runtime.documents.pdf_layout import Passage
from kse_edge.runtime.documents.pdf_text import passage_text

_LEADER = re.compile(r" ?\.{7,} ?")
_WIDEST_LABEL = 80  # columns


def join_rows(passages: list[Passage]) -> list[Passage]:
    """A cell that holds sentences stays prose, and the label beside it is a row."""
    joined = [_row(cells) if _is_row(cells) else cells[0] for cells in _side_by_side(passages)]
    groups = [list(group) for _, group in groupby(joined, _is_label)]
    for before, group, after in zip(groups, groups[1:], groups[2:], strict=False):
        if before[-1].kind == after[0].kind == "row":
            _mark_lone_cells(group, before[-1])
    table_page = None
    for passage, following in pairwise(joined):
        names_cell = _is_label(passage) and _is_beside(passage, following)
        is_level = passage.first.baseline - following.first.baseline < 4 * passage.first.size
        if names_cell and is_level and passage.first.page == table_page:
            passage.kind = "row"
        table_page = passage.first.page if passage.kind == "row" else table_page
    return joined


def _side_by_side(passages: list[Passage]) -> Iterator[list[Passage]]:
    cells: list[Passage] = []
    for passage in passages:
        if cells and not (
            _is_beside(cells[-1], passage) and _is_label(cells[-1]) and _is_label(passage)
        ):
            yield cells
            cells = []
        cells.append(passage)
    if cells:
        yield cells


def _is_beside(left: Passage, right: Passage) -> bool:
    reach = left.first.size
    return (
        left.first.page == right.first.page
        and right.first.left > left.last.right - reach / 2
        and right.first.baseline < left.last.baseline + reach
        and left.first.baseline < right.last.baseline + reach
    )


def _is_label(passage: Passage) -> bool:
    if passage.kind == "row" or passage.columns > _WIDEST_LABEL:
        return False
    is_sentence = passage.is_terminated and passage.columns > 16
    return not (is_sentence or passage.has_inner_stop)


def _is_row(cells: list[Passage]) -> bool:
    lines = cells[0].lines
    return len(cells) > 1 or (len(lines) < 4 and bool(_LEADER.search(lines[0].text)))


def _row(cells: list[Passage]) -> Passage:
    texts = (part for cell in cells for part in _LEADER.split(passage_text(cell)) if part)
    return Passage([cells[0].first._replace(text=f"| {' | '.join(texts)} |")], "row")


def _mark_lone_cells(labels: list[Passage], row: Passage) -> None:
    """Between two rows, a label in their style is a row whose other cells are empty."""
    for label in labels:
        if _is_label(label) and label.first.size <= row.first.size and label.first.face != "bold":
            label.kind = "row"
