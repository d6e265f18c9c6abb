"""Stream the records of a JSON, CSV or TSV file. A bad record does not stop the rest."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from kse_edge.runtime.records.delimited import table_records
from kse_edge.runtime.records.json_records import array_records, line_record
from kse_edge.runtime.records.lines import Line, open_text
from kse_edge.runtime.records.record import Record

__all__ = ["Record", "parse_records", "read_records"]

_NOT_BY_LINE = re.compile(r"\[\s*(?:[{\]]|$)|\{[ \t]*[\r\n]")


def read_records(
    path: Path, encoding: str | None = None, columns: Sequence[str] = ()
) -> Iterator[Record]:
    """The file's records. It may be compressed as .gz or .xz.

    A table's header is its first row that names all of `columns`; ValueError if there is none.
    """
    with open_text(path, encoding) as text:
        is_array = ".json" in map(str.lower, path.suffixes) and text.opening.startswith("[")
        if is_array or _NOT_BY_LINE.match(text.opening):
            yield from array_records(text)
        else:
            yield from parse_records(text.lines(), path, columns, text.opening)


def parse_records(
    lines: Iterator[Line], path: Path, columns: Sequence[str], opening: str = ""
) -> Iterator[Record]:
    first = next((line for line in lines if not line.blank), None)
    if first is None:
        return
    lines = chain([first], lines)
    named_so = {".json", ".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes))
    if named_so or re.match(r"\s*{", first.text or opening):
        yield from (line_record(line) for line in lines if not line.blank)
    else:
        yield from table_records(lines, path, columns)
