"""Stream the rows of a CSV or TSV file as records."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from kse_edge.runtime.records.headers import find_header
from kse_edge.runtime.records.lines import MAX_LINE_CHARS, Line
from kse_edge.runtime.records.record import Record

DELIMITERS = ",\t;|"
_MOST_BLANK_LINES = 1000


def table_records(lines: Iterator[Line], path: Path, columns: Sequence[str]) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    header, delimiter, read_past = _read_header(lines, path, columns)
    for number, cells in _rows(chain(read_past, lines), delimiter, len(header)):
        if isinstance(cells, str):
            yield Record(number, error=cells)
        elif not any(map(str.strip, cells)):
            continue
        elif len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
            yield Record(number, error=f"it has {len(cells)} cell(s), not {len(header)}")
        else:
            yield Record(number, {k: v for k, v in zip(header, cells, strict=False) if k})


def _read_header(
    lines: Iterator[Line], path: Path, columns: Sequence[str]
) -> tuple[list[str], str, list[Line]]:
    """The header's names, the delimiter, and the lines below it that were read in the search."""
    seen: list[Line] = []
    readings: list[tuple[list[str], str, int]] = []

    def rows() -> Iterator[list[str]]:
        # Tabs win a tie in a .tsv, as when there is one column.
        delimiters = "\t" * (".tsv" in map(str.lower, path.suffixes)) + DELIMITERS
        for line in lines:
            if line.error and not readings:
                raise ValueError(f"{path}, line {line.number}: {line.error}.")
            seen.extend([line] if readings else [])
            if declared := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', line.text, re.IGNORECASE):
                delimiters = declared[1]
            elif not line.blank or len(seen) > _MOST_BLANK_LINES:
                tried = [
                    (_names(line, each), each, len(seen)) for each in dict.fromkeys(delimiters)
                ]
                readings.append(max(tried, key=lambda reading: len(reading[0])))
                yield readings[-1][0]

    names, delimiter, end = readings[find_header(rows(), str(path), columns)]
    return names, delimiter, seen[end:]


def _names(line: Line, delimiter: str) -> list[str]:
    cells = next(csv.reader([line.text], delimiter=delimiter, skipinitialspace=True), [])
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _rows(
    lines: Iterator[Line], delimiter: str, width: int
) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's first line, with its cells or its fault."""
    for first in lines:
        taken: list[Line] = []
        try:
            cells = _cells(_feed(chain([first], lines), taken), delimiter)
        except csv.Error:
            cells = None
        if cells is None or (delimiter == "\t" and _are_unquoted_rows(taken, cells, width)):
            # A stray quote swallows the lines after it: give each of them its own chance.
            yield from ((line.number, _lone_row(line, delimiter, width)) for line in taken)
        else:
            yield first.number, cells


def _are_unquoted_rows(taken: list[Line], cells: list[str], width: int) -> bool:
    """Whether lines of TSV that two stray quotes made into `cells` are each a whole row."""
    if width < 2 or (len(taken) == 1 and len(cells) >= width):
        return False
    return all(line.blank or line.text.count("\t") >= width - 1 for line in taken)


def _feed(lines: Iterator[Line], taken: list[Line]) -> Iterator[str]:
    size = 0
    for line in lines:
        taken.append(line)
        size += len(line.text)
        if line.error or size > MAX_LINE_CHARS:
            raise csv.Error
        yield line.text


def _lone_row(line: Line, delimiter: str, width: int) -> list[str] | str:
    if line.error:
        return line.error
    try:
        cells = _cells(iter([line.text]), delimiter)
    except csv.Error:
        cells = None
    if delimiter == "\t" and (cells is None or len(cells) < width):
        return line.text.rstrip("\r\n").split("\t")  # many programs write TSV with no quoting
    if cells is None:
        return f"a quoted cell does not end properly, or not within {MAX_LINE_CHARS:,} characters"
    return cells


def _cells(texts: Iterator[str], delimiter: str) -> list[str]:
    return next(csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True))
