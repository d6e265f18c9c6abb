"""Stream the records of a JSONL, CSV or TSV file. A bad record does not stop the rest."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from kse_edge.runtime.records.lines import MAX_LINE_CHARS, Line, read_lines

MAX_NESTING = 100
# How far down a table's header may stand, below titles and notes.
HEADER_LINES = 20
DELIMITERS = ",\t;|"


@dataclass(frozen=True, slots=True)
class Record:
    """`line` is where it starts, from 1. With an `error`, there are no `fields`."""

    line: int
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None

    def get(self, name: str) -> Any:
        """The field of this name, in any case or padding, or None."""
        if name in self.fields:
            return self.fields[name]
        return next((v for key, v in self.fields.items() if _fold(key) == _fold(name)), None)


def read_records(
    path: Path, encoding: str | None = None, columns: Sequence[str] = ()
) -> Iterator[Record]:
    """The file's records. It may be compressed as .gz or .xz.

    A table's header is its first row that names all of `columns`; ValueError if there is none.
    """
    return parse_records(read_lines(path, encoding), path, columns)


def parse_records(lines: Iterator[Line], path: Path, columns: Sequence[str]) -> Iterator[Record]:
    first = next((line for line in lines if not line.blank), None)
    if first is None:
        return
    lines = chain([first], lines)
    if {".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes)) or re.match(r"\s*{", first.text):
        yield from (_json_record(line) for line in lines if not line.blank)
    else:
        yield from _table_records(lines, path, columns)


def _json_record(line: Line) -> Record:
    if line.error:
        return Record(line.number, error=line.error)
    too_deep = Record(line.number, error=f"it is nested more than {MAX_NESTING} levels deep")
    try:
        value = json.loads(line.text.strip(), strict=False)
    except RecursionError:
        return too_deep
    except ValueError as error:
        # The decoder's own message would name a line too, always the first.
        cause = re.sub(r"line \d+ | \(char \d+\)", "", str(error))
        return Record(line.number, error=f"it is not one line of valid JSON ({cause})")
    if not isinstance(value, dict):
        return Record(line.number, error="it is not a JSON object")
    return too_deep if _nesting(value) > MAX_NESTING else Record(line.number, value)


def _nesting(value: dict[str, Any]) -> int:
    depth = 0
    level: list[Any] = [value]
    while level:
        depth += 1
        children = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for each in chain.from_iterable(children) if isinstance(each, dict | list)]
    return depth


def _table_records(lines: Iterator[Line], path: Path, columns: Sequence[str]) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    header, delimiter = _find_header(lines, path, columns)
    for number, cells in _rows(lines, delimiter):
        if isinstance(cells, str):
            yield Record(number, error=cells)
        elif not any(map(str.strip, cells)):
            continue
        elif len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
            yield Record(number, error=f"it has {len(cells)} cell(s), not {len(header)}")
        else:
            yield Record(number, {k: v for k, v in zip(header, cells, strict=False) if k})


def _find_header(
    lines: Iterator[Line], path: Path, columns: Sequence[str]
) -> tuple[list[str], str]:
    """Read up to the header, and return its names and the delimiter."""
    delimiters = DELIMITERS
    wanted = set(map(_fold, columns))
    first_row: list[str] = []
    for line in islice((line for line in lines if not line.blank), HEADER_LINES):
        if line.error:
            raise ValueError(f"{path}, line {line.number}: {line.error}.")
        if declared := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', line.text, re.IGNORECASE):
            delimiters = declared[1]
            continue
        if ".tsv" in map(str.lower, path.suffixes):
            delimiters = "\t" + delimiters  # wins a tie, as when there is one column
        readings = [(_names(line, each), each) for each in dict.fromkeys(delimiters)]
        names, delimiter = max(readings, key=lambda reading: len(reading[0]))
        if any(names) and wanted <= set(map(_fold, names)):
            _check_distinct(names, path)
            return names, delimiter
        first_row = first_row or names
    raise ValueError(
        f"{path} has no header row with the columns {list(columns)}. Its first row is "
        f"{repr(first_row)[:200]}. Add a header, or name the columns to read."
    )


def _names(line: Line, delimiter: str) -> list[str]:
    cells = next(csv.reader([line.text], delimiter=delimiter, skipinitialspace=True))
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _check_distinct(names: list[str], path: Path) -> None:
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise ValueError(f"{path} has two columns named {name!r}. Rename one.")
        seen.add(name)


def _rows(lines: Iterator[Line], delimiter: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's first line, with its cells or its fault."""
    for first in lines:
        taken: list[Line] = []
        try:
            yield first.number, _cells(_feed(chain([first], lines), taken), delimiter)
        except csv.Error:
            # A stray quote swallows the lines after it: give each of them its own chance.
            yield from ((line.number, _lone_row(line, delimiter)) for line in taken)


def _feed(lines: Iterator[Line], taken: list[Line]) -> Iterator[str]:
    size = 0
    for line in lines:
        taken.append(line)
        size += len(line.text)
        if line.error or size > MAX_LINE_CHARS:
            raise csv.Error
        yield line.text


def _lone_row(line: Line, delimiter: str) -> list[str] | str:
    if line.error:
        return line.error
    try:
        return _cells(iter([line.text]), delimiter)
    except csv.Error:
        if delimiter == "\t":  # many programs write TSV without any quoting
            return line.text.rstrip("\r\n").split("\t")
        return f"a quoted cell does not end properly, or not within {MAX_LINE_CHARS:,} characters"


def _cells(texts: Iterator[str], delimiter: str) -> list[str]:
    return next(csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True))


def _fold(name: str) -> str:
    return name.strip().casefold()
