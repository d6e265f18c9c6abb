"""Gather a page's runs into lines, parted where a table's cells or the page's columns part."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from kse_edge.runtime.documents.pdf_characters import tidy
from kse_edge.runtime.documents.pdf_layout import Line, Run, main_size
from kse_edge.runtime.documents.pdf_scripts import line_text, opens_note
from kse_edge.runtime.splitting.spans import LIST_MARKER, is_terminated

_FIGURE = re.compile(r" ?[-–−+(<>$¥€£]*\d[\d.,]*[%)]*")
_NUMBERING = re.compile(
    r"(?:[A-Z]|[IVX]{1,4}|\d{1,2})(?:\.\w{1,2})*\.|\d{1,2}(?:\.\d{1,2})+|\[\d{1,3}\]"
    r"|第.{1,7}[章节節条條]|[\ue000-\uf8ff]"
)
_CONTENTS_ENTRY = re.compile(r"(?:[.·…] ?){5}(?:\d{1,4}|[ivx]{1,5})$")
# Gaps in ems. Tables set figures closer together than any space between words would be.
_FIGURE_GAP, _CELL_GAP = 0.9, 2.1
_COLUMN_EMS = 11
_FEWEST_COLUMN_ROWS = 3


def page_lines(runs: list[Run], page: int, body_size: float) -> list[Line]:
    rows = [row for row in _rows(runs) if not _is_contents_entry(row)]
    notes = frozenset(row[0].text.strip() for row in rows if opens_note(row, body_size))
    parted = [_cells(row) for row in rows]
    lines = []
    for index, cells in enumerate(parted):
        neighbours = parted[max(index - 1, 0) : index] + parted[index + 1 : index + 2]
        if len(cells) > 1 and _is_justified(cells, neighbours):
            cells = [rows[index]]
        lines.append([line for cell in cells if (line := _line(cell, page, body_size, notes)).text])
    return list(_in_reading_order([row for row in lines if row]))


def _rows(runs: list[Run]) -> list[list[Run]]:
    """Runs that were drawn one after another along a baseline, or raised or lowered from it."""
    rows: list[list[Run]] = []
    main = None
    for run in runs:
        if main and _goes_on(main, rows[-1][-1], run):
            rows[-1].append(run)
            main = run if run.size >= 0.9 * main.size or _is_drop_cap(main, run) else main
        else:
            rows.append([main := run])
    return rows


def _goes_on(main: Run, last: Run, run: Run) -> bool:
    if _is_drop_cap(last, run):
        return True
    size = max(main.size, run.size)
    # A subscript may start under the superscript before it, and an accent over its letter.
    goes_right = run.left > (last.left if last.size < 0.9 * size else last.right) - 1.2 * size
    is_near = run.left - last.right < size
    return goes_right and abs(run.baseline - main.baseline) < (0.65 if is_near else 0.3) * size


def _is_drop_cap(run: Run, following: Run) -> bool:
    return (
        len(run.text.strip()) == 1
        and run.size > 1.8 * following.size
        and abs(following.left - run.right) < following.size
        and 0 < run.baseline - following.baseline < run.size
        and len(following.text) > 4
    )


def _is_contents_entry(row: list[Run]) -> bool:
    return bool(_CONTENTS_ENTRY.search("".join(run.text[-20:] for run in row[-8:])))


def _cells(row: list[Run]) -> list[list[Run]]:
    cells = [[row[0]]]
    for before, run in pairwise(row):
        gap = (run.left - before.right) / max(before.size, run.size)
        figures = _FIGURE.fullmatch(run.text) and _FIGURE.fullmatch(before.text)
        wide = max(before.right - before.left, run.right - run.left) > _COLUMN_EMS * run.size
        gutter = wide and gap > 1.4 and not is_terminated(before.text)
        is_gap = gap > (_FIGURE_GAP if figures else _CELL_GAP) or gutter
        if is_gap and not (before is row[0] and gap < 6 and _is_marker(before, run)):
            cells.append([])
        cells[-1].append(run)
    return cells


def _is_marker(run: Run, following: Run) -> bool:
    """Whether this is the bullet or number of an item or a heading."""
    text = run.text.strip()
    if _FIGURE.fullmatch(following.text):
        return False
    is_number = text.isdigit() and len(text) < 3 and run.face == "bold"
    return is_number or any(
        pattern.fullmatch(text + tail)
        for pattern in (_NUMBERING, LIST_MARKER)
        for tail in ("", " ")
    )


def _is_justified(cells: list[list[Run]], neighbours: list[list[list[Run]]]) -> bool:
    """Whether the gaps only stretch a few words to the width of the lines around them."""
    runs = [run for cell in cells for run in cell]
    if any(" " in run.text.strip() for run in runs) or all(
        _FIGURE.fullmatch(r.text) for r in runs[1:]
    ):
        return False
    size = runs[0].size
    gaps = [cell[0].left - before[-1].right for before, cell in pairwise(cells)]
    if max(gaps) - min(gaps) > 0.4 * size:
        return False
    has_small_word = any(run.text.strip().islower() for run in runs[1:])
    return (len(gaps) > 1 and has_small_word) or any(
        len(other) == 1
        and abs(other[0][-1].right - runs[-1].right) < 0.4 * size
        and abs(other[0][0].left - runs[0].left) < 3 * size
        and abs(other[0][0].baseline - runs[0].baseline) < 2.5 * size
        for other in neighbours
    )


def _line(runs: list[Run], page: int, body_size: float, notes: frozenset[str]) -> Line:
    is_note = opens_note(runs, body_size)
    largest = max(run.size for run in runs)
    full = [run for run in runs if run.size > 0.72 * largest or len(run.text) > 12]
    # Small capitals or another script's font may fill most of a line of the body.
    size = body_size if any(run.size == body_size for run in full) else main_size(full)
    main = max((run for run in runs if run.size == size), key=lambda run: len(run.text))
    faces = {run.face for run in full if any(map(str.isalpha, run.text))}
    face = faces.pop() if len(faces) == 1 else ""
    if len(runs) > 1 and _is_drop_cap(*runs[:2]):
        runs = [
            runs[0]._replace(right=runs[1].left),
            runs[1]._replace(text=runs[1].text.lstrip()),
            *runs[2:],
        ]
    text = tidy(line_text(runs[is_note:], main, notes)).strip()
    left, right = runs[0].left, max(run.right for run in runs)
    return Line(text, left, right, main.baseline, size, face, page, is_note)


def _in_reading_order(rows: list[list[Line]]) -> Iterator[Line]:
    """Columns of prose that were drawn across the page are read one at a time."""
    starts: list[float] = []

    def layout(row: list[Line]) -> tuple[float, ...]:
        # A column's short last lines and indents stay with it, and so does its longer tail.
        near = 3 * row[0].size
        if not all(any(abs(line.left - start) < near for start in starts) for line in row):
            is_columns = 1 < len(row) <= 4 and all(line.ems > _COLUMN_EMS for line in row)
            starts[:] = [line.left for line in row] if is_columns else []
        elif len(row) == 1 and row[0].left + near < starts[-1] < row[0].right - near:
            starts.clear()
        return tuple(starts)

    for lefts, group in groupby(rows, layout):
        alike = list(group)
        lines = [line for row in alike for line in row]
        if lefts and sum(len(row) > 1 for row in alike) >= _FEWEST_COLUMN_ROWS:
            lines.sort(key=lambda line: min(lefts, key=lambda left: abs(left - line.left)))
        yield from lines
